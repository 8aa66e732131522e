package gantry;

import java.lang.ref.Cleaner;
import java.lang.ref.Reference;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.atomic.AtomicInteger;

/** Owns a native object, which is freed once the handle is closed or unreachable and no call uses it. */
final class Handle {
    /** A thread of our own, because freeing waits for kernels. */
    private static final Cleaner CLEANER = Cleaner.create(work -> new Thread(null, work, "gantry-cleaner", 0, false));

    private final String noun;
    private final long pointer;
    private final State state;
    private final Cleaner.Cleanable cleanable;
    /** Never read: it is reachable for as long as this is. */
    private Object kept;

    Handle(String noun, Site site, long pointer, Operation free) {
        this.noun = noun;
        this.pointer = pointer;
        state = new State(site);
        own(pointer, free);
        cleanable = CLEANER.register(this, state);
    }

    long pointer() {
        return pointer;
    }

    Site site() {
        return state.site;
    }

    /** Frees another native object along with this one. The caller has acquired the handle. */
    void own(long part, Operation free) {
        state.parts.add(new Part(part, free));
    }

    /** Keeps the collector, and so the Cleaner, away from an object that the native one needs. */
    void keep(Object needed) {
        kept = needed;
    }

    void acquire() {
        int users;
        do {
            users = checkOpen();
        } while (!state.users.compareAndSet(users, users + 1));
        Reference.reachabilityFence(this);
    }

    void release() {
        state.release();
    }

    /** Passes on a value that means nothing once the handle is closed. */
    long ifOpen(long value) {
        checkOpen();
        return value;
    }

    /** Gives the number of users. */
    int checkOpen() {
        int users = state.users.get();
        if (users < 0) {
            throw new IllegalStateException("the " + noun + " is closed");
        }
        return users;
    }

    /** Runs an operation that takes this object and at most one more word. */
    long[] run(Operation operation, long word) {
        try (Call call = new Call()) {
            return call.handle(this).word(word).run(operation);
        }
    }

    void close() {
        cleanable.clean();
    }

    private record Part(long pointer, Operation free) {
    }

    /** What outlives the handle. */
    private static final class State implements Runnable {
        private static final int CLOSED = Integer.MIN_VALUE;

        /** The calls in progress and one for the handle itself, plus CLOSED once it is. */
        private final AtomicInteger users = new AtomicInteger(1);
        private final Queue<Part> parts = new ConcurrentLinkedQueue<>();
        private final Site site;

        State(Site site) {
            this.site = site;
        }

        @Override
        public void run() {
            users.addAndGet(CLOSED);
            release();
        }

        void release() {
            if (users.decrementAndGet() == CLOSED) {
                try (Call call = new Call()) {
                    for (Part part : parts) {
                        call.on(site).word(part.pointer()).run(part.free());
                    }
                }
            }
        }
    }
}
