package gantry;

import java.nio.charset.StandardCharsets;

/** The methods of jni/bridge.c. {@link Operation} loads the library. */
final class Native {
    private Native() {
    }

    /** The operation of that name, or 0. */
    static native long find(String name);

    /** Runs an operation, and gives its results or null. Each object has an offset, a size and flags. */
    static native long[] call(long operation, long site, long otherSite, long[] words, int count, Object[] objects,
                              long[] spans);

    /** A copy of native memory. A negative size ends at the first NUL. */
    static native byte[] bytes(long address, long size);

    /** The C string at that address, or null for NULL. */
    static String text(long address) {
        return address == 0 ? null : new String(bytes(address, -1), StandardCharsets.UTF_8);
    }

    /** The bridge calls this with the parts of a gantry_error. */
    private static void fail(int code, long text, long reason, long fix, long file, int line, int column,
                             long findings) {
        GantryException.Code kind = GantryException.Code.values()[code - 1];
        String repeats = "\n  note: the device repeats this error until Device.reset()";
        String note = switch (kind) {
            case FAULT -> repeats + "; a GPU needs a new process instead";
            case CANCELLED -> repeats;
            default -> "";
        };
        throw new GantryException(kind, text(text) + note, text(reason), text(fix), text(file), line, column,
                                  text(findings));
    }
}
