package gantry;

import java.lang.ref.Reference;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;

/**
 * Launches and copies that are checked once, and run in order as one CUDA graph, any number of times. Steps and their
 * arguments count from 0. A sequence keeps what its steps use alive, even after that is closed. A step or a change that
 * is refused leaves it as it was, and a change does not touch runs that are already queued.
 */
public final class Sequence implements AutoCloseable {
    private static final Parameter[] COPY = {Parameter.WRITTEN, Parameter.READ};

    private final Handle handle;
    private final List<Step> steps = new ArrayList<>();

    /**
     * {@code lent} has the direct buffers of a copy, whose addresses the library keeps. A launch's {@code kernel} keeps
     * the buffers that its program's variables point to.
     */
    private record Step(Parameter[] parameters, HostData[] lent, Kernel kernel) {
    }

    Sequence(Handle handle) {
        this.handle = handle;
    }

    /** {@return the number of steps} */
    public synchronized int length() {
        return steps.size();
    }

    /**
     * Adds a launch.
     *
     * @param kernel    the kernel with its settings, which include no stream or timeout
     * @param arguments as for {@link Kernel#launch}, but for host data and variables
     * @return the step's index
     */
    public synchronized int addLaunch(Kernel kernel, Object... arguments) {
        if (kernel.isEmpty()) {
            throw GantryException.refusal("a step cannot have 0 elements", "leave it out");
        }
        try (Call call = new Call()) {
            kernel.writeTo(call.handle(handle), 0, arguments);
            call.run(Operation.SEQUENCE_ADD_LAUNCH);
            return add(new Step(kernel.parameters(), null, kernel));
        }
    }

    /**
     * Adds a copy of all of {@code from}. A place is a {@link DeviceBuffer}, a position {@link DeviceBuffer#at in} one,
     * a {@link Variable}, or a direct {@link java.nio.Buffer}, which is read or written at each run.
     *
     * @param to   a place, which is the step's argument 0
     * @param from a place, which is the step's argument 1
     * @return the step's index
     */
    public int addCopy(Object to, Object from) {
        long size = Arg.sizeOfPlace(from);
        if (size < 0) {
            throw GantryException.refusal("the size of what is to be copied is not known",
                                          "copy from a buffer or a variable, or give the number of bytes");
        }
        return addCopy(to, from, size);
    }

    /**
     * Adds a copy of part of {@code from}.
     *
     * @param to    a place, as for {@link #addCopy(Object, Object)}
     * @param from  a place
     * @param bytes how much to copy
     * @return the step's index
     */
    public synchronized int addCopy(Object to, Object from, long bytes) {
        HostData[] lent = {lend(to), lend(from)};
        try (Call call = new Call()) {
            Arg.writeAll(call.handle(handle), new Object[] {to, from}, COPY, "a copy");
            call.word(GantryException.notNegative(bytes, "a size")).run(Operation.SEQUENCE_ADD_COPY);
            return add(new Step(COPY, lent, null));
        }
    }

    /**
     * Adds the zeroing of a buffer.
     *
     * @param buffer the buffer, which is the step's argument 0
     * @return the step's index
     */
    public synchronized int addClear(DeviceBuffer buffer) {
        Parameter[] parameters = {Parameter.WRITTEN};
        try (Call call = new Call()) {
            Arg.writeAll(call.handle(handle), new Object[] {buffer}, parameters, "a clear");
            call.word(buffer.sizeInBytes()).run(Operation.SEQUENCE_ADD_CLEAR);
            return add(new Step(parameters, null, null));
        }
    }

    private int add(Step step) {
        steps.add(step);
        return steps.size() - 1;
    }

    private static HostData lend(Object place) {
        HostData data = Arg.hostDataOf(place);
        if (data != null && !data.isDirect()) {
            throw GantryException.refusal("a sequence cannot keep the address of a Java array, which may move",
                                          "use a direct buffer");
        }
        return data;
    }

    /**
     * Changes one argument of a step, for later runs.
     *
     * @param step  the step's index
     * @param index the argument's index
     * @param value what the step would have taken when it was added
     */
    public synchronized void set(int step, int index, Object value) {
        if (step < 0 || step >= steps.size()) {
            throw GantryException.refusal("there is no step " + step + " among " + steps.size(), "count from 0");
        }
        Step changed = steps.get(step);
        if (index < 0 || index >= changed.parameters().length) {
            throw GantryException.refusal("step " + step + " has no argument " + index + " among its "
                                          + changed.parameters().length, "count from 0");
        }
        HostData lent = changed.lent() == null ? null : lend(value);
        try (Call call = new Call()) {
            Arg.writeOne(call.handle(handle).word(step).word(index), value, changed.parameters()[index]);
            call.run(Operation.SEQUENCE_SET);
            if (changed.lent() != null) {
                changed.lent()[index] = lent;
            }
        }
    }

    /**
     * Puts one buffer wherever a step has another, at the same offsets.
     *
     * @param old         a buffer that the steps use
     * @param replacement the one to use from now on
     */
    public void replace(DeviceBuffer old, DeviceBuffer replacement) {
        try (Call call = new Call()) {
            call.handle(handle).handle(old.handle()).handle(replacement.handle()).run(Operation.SEQUENCE_REPLACE);
        }
    }

    /** Queues all steps on the default stream. With host data in a copy, this waits for them. */
    public void run() {
        run(null);
    }

    /**
     * Queues all steps. With host data in a copy, this waits for them.
     *
     * @param stream the stream, or null for the default one
     */
    public void run(DeviceStream stream) {
        queue(stream, 0, 0);
    }

    /**
     * Runs all steps, waits for them, and reports a kernel's fault.
     *
     * @param stream  the stream, or null for the default one
     * @param timeout how long to wait before the device is cancelled
     */
    public void run(DeviceStream stream, Duration timeout) {
        queue(stream, Call.WAIT, Call.nanoseconds(timeout));
    }

    /** Runs all steps on the default stream, waits for them, and reports a kernel's fault. */
    public void runAndWait() {
        queue(null, Call.WAIT, 0);
    }

    private synchronized void queue(DeviceStream stream, int flags, long timeout) {
        try (Call call = new Call()) {
            call.handle(handle).stream(stream).word(flags).word(timeout).run(Operation.SEQUENCE_RUN);
        } finally {
            Reference.reachabilityFence(steps);
        }
    }

    /** Frees the sequence after queued work. */
    @Override
    public void close() {
        handle.close();
    }
}
