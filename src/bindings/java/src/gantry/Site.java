package gantry;

import java.nio.charset.StandardCharsets;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Consumer;

/** What all objects on one device share: the {@code struct site} of jni/call.h, and the printer. */
final class Site {
    private static final Map<Long, Site> ALL = new ConcurrentHashMap<>();

    private final long pointer;
    private volatile Consumer<String> printer;

    private Site(long pointer) {
        this.pointer = pointer;
    }

    static Site at(long pointer) {
        if (pointer == 0) {
            throw new OutOfMemoryError("gantry has no native memory for a device");
        }
        return ALL.computeIfAbsent(pointer, Site::new);
    }

    long pointer() {
        return pointer;
    }

    synchronized void setPrinter(Consumer<String> next) {
        deliverPrinted();
        printer = next;
    }

    void deliverPrinted() {
        if (printer == null) {
            return;
        }
        synchronized (this) {
            long[] text = Call.once(Operation.SITE_TAKE_PRINTED, pointer);
            if (text[0] != 0) {
                Consumer<String> receiver = printer == null ? System.out::print : printer;
                receiver.accept(new String(Call.take(text, Operation.PRINTED_FREE), StandardCharsets.UTF_8));
            }
        }
    }
}
