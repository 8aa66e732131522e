package gantry;

import java.util.Optional;

/** Why a call failed. The message has the place, the cause and the remedy, as the command prints them. */
public final class GantryException extends RuntimeException {
    private static final long serialVersionUID = 1;

    /** The kind of failure. */
    private final Code code;
    /** The cause alone. */
    private final String reason;
    /** The remedy, or null. */
    private final String fix;
    /** The file, or null. */
    private final String file;
    /** The line, or 0. */
    private final int line;
    /** The column, or 0. */
    private final int column;
    /** The checker's findings, or null. */
    private final String findings;

    /** The kinds of failure. Later versions may add more. */
    public enum Code {
        // In the order of gantry_error_code.
        /** A wrong argument, option or launch shape. */
        ARGUMENT,
        /** A file or a resource could not be read or written. */
        IO,
        /** CUDA source does not compile. */
        COMPILE,
        /** PTX is malformed. */
        INVALID_PTX,
        /** An input is damaged, or holds no device code. */
        BAD_IMAGE,
        /** Code is too new for the driver, or built for other architectures. */
        VERSION,
        /** A symbol is undefined, defined twice, or declared differently. */
        LINK,
        /** No kernel, function or variable has that name. */
        NOT_FOUND,
        /** Valid, but beyond this device. */
        UNSUPPORTED,
        /** A device, a driver, a compiler or a native library is missing or broken. */
        DEVICE,
        /** A kernel failed while it ran. The CPU device needs {@link Device#reset()}, and a GPU a new process. */
        FAULT,
        /** A kernel was stopped, on request or by a timeout. The device needs {@link Device#reset()}. */
        CANCELLED,
        /** The host or the device is out of memory. */
        MEMORY,
        /** A fault in gantry itself. */
        INTERNAL,
        /** The checker found bugs in a kernel. The device is still usable. */
        CHECK
    }

    GantryException(Code code, String text, String reason, String fix, String file, int line, int column,
                    String findings) {
        super(text);
        this.code = code;
        this.reason = reason;
        this.fix = fix;
        this.file = file;
        this.line = line;
        this.column = column;
        this.findings = findings;
    }

    /** A failure on the Java side, worded as the library's are. The fix and the cause may be null. */
    static GantryException of(Code code, String reason, String fix, Throwable cause) {
        String text = "error: " + reason + (fix == null ? "" : "\n  fix: " + fix);
        GantryException failure = new GantryException(code, text, reason, fix, null, 0, 0, null);
        failure.initCause(cause);
        return failure;
    }

    static GantryException refusal(String reason, String fix) {
        return of(Code.ARGUMENT, reason, fix, null);
    }

    static long notNegative(long value, String what) {
        if (value < 0) {
            throw refusal(what + " cannot be " + value, null);
        }
        return value;
    }

    /** {@return the kind of failure} */
    public Code code() {
        return code;
    }

    /** {@return the cause alone, which may span lines, as a compiler's log does} */
    public String reason() {
        return reason;
    }

    /** {@return what to change, where that is known} */
    public Optional<String> fix() {
        return Optional.ofNullable(fix);
    }

    /** {@return the input that is at fault, where there is one} */
    public Optional<String> file() {
        return Optional.ofNullable(file);
    }

    /** {@return the line in that file, counted from 1, or 0} */
    public int line() {
        return line;
    }

    /** {@return the column in that line, counted from 1, or 0} */
    public int column() {
        return column;
    }

    /** {@return for {@link Code#CHECK}, the findings as the JSON array that docs/checker.md describes} */
    public Optional<String> findings() {
        return Optional.ofNullable(findings);
    }
}
