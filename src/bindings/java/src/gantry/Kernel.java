package gantry;

import java.time.Duration;

/**
 * A program's {@code __global__} function, with the settings of a launch. It is immutable: each setting gives a new
 * object, which can be kept and launched any number of times. The grid and the block start at one thread.
 */
public final class Kernel {
    /** GANTRY_COOPERATIVE. */
    private static final int COOPERATIVE = 2;

    /** Where each setting lies among the words that read_launch_options() of jni/words.c reads. */
    private static final int FLAGS = 0;
    private static final int GRID = 1;
    private static final int BLOCK = 4;
    private static final int CLUSTER = 7;
    private static final int ELEMENTS = 10;
    private static final int SHARED_BYTES = 11;
    private static final int TIMEOUT = 12;
    private static final long[] ONE_THREAD = {0, 1, 1, 1, 1, 1, 1, 0, 0, 0, -1, 0, 0};

    private final Code code;
    private final long[] settings;
    private final DeviceStream stream;

    private record Code(Handle program, long pointer, String name, String declaration, int maxThreads,
                        Parameter[] parameters) {
    }

    private Kernel(Code code, long[] settings, DeviceStream stream) {
        this.code = code;
        this.settings = settings;
        this.stream = stream;
    }

    /** From the results of PROGRAM_KERNEL, while the program is held. */
    static Kernel of(Handle program, long[] made) {
        Parameter[] parameters = new Parameter[(int) made[3]];
        for (int i = 0; i < parameters.length; i++) {
            parameters[i] = Parameter.of(new Call().word(made[0]).word(i).run(Operation.KERNEL_PARAMETER));
        }
        Code code = new Code(program, made[0], Native.text(made[1]), Native.text(made[2]), (int) made[4], parameters);
        return new Kernel(code, ONE_THREAD, null);
    }

    /** {@return its name, such as "ns::scale"} */
    public String name() {
        return code.name();
    }

    /** {@return the most threads that a block of it can have} */
    public int maxThreads() {
        return code.maxThreads();
    }

    /** {@return how many blocks of these settings the device runs at once: the most for a cooperative launch} */
    public int residentBlocks() {
        double threads = (double) settings[BLOCK] * settings[BLOCK + 1] * settings[BLOCK + 2];
        try (Call call = new Call()) {
            return (int) call.hold(code.program()).word(code.pointer()).word((int) threads)
                .word(settings[SHARED_BYTES]).run(Operation.KERNEL_RESIDENT_BLOCKS)[0];
        }
    }

    /**
     * Sets the grid.
     *
     * @param x blocks along x
     * @return the kernel with that setting
     */
    public Kernel grid(int x) {
        return grid(x, 1, 1);
    }

    /**
     * Sets the grid.
     *
     * @param x blocks along x
     * @param y blocks along y
     * @return the kernel with that setting
     */
    public Kernel grid(int x, int y) {
        return grid(x, y, 1);
    }

    /**
     * Sets the grid.
     *
     * @param x blocks along x
     * @param y blocks along y
     * @param z blocks along z
     * @return the kernel with that setting
     */
    public Kernel grid(int x, int y, int z) {
        return with(GRID, "grid", x, y, z);
    }

    /**
     * Sets the block.
     *
     * @param x threads along x
     * @return the kernel with that setting
     */
    public Kernel block(int x) {
        return block(x, 1, 1);
    }

    /**
     * Sets the block.
     *
     * @param x threads along x
     * @param y threads along y
     * @return the kernel with that setting
     */
    public Kernel block(int x, int y) {
        return block(x, y, 1);
    }

    /**
     * Sets the block.
     *
     * @param x threads along x
     * @param y threads along y
     * @param z threads along z
     * @return the kernel with that setting
     */
    public Kernel block(int x, int y, int z) {
        return with(BLOCK, "block", x, y, z);
    }

    /**
     * Sets the cluster, which divides the grid.
     *
     * @param x blocks along x
     * @param y blocks along y
     * @param z blocks along z
     * @return the kernel with that setting
     */
    public Kernel cluster(int x, int y, int z) {
        return with(CLUSTER, "cluster", x, y, z);
    }

    /**
     * Asks for at least that many threads along x, in place of a grid. Unless a block is set, it is chosen for the best
     * occupancy. The kernel must check its index, because the last block is whole.
     *
     * @param count the number of threads; with 0, a launch does nothing
     * @return the kernel with that setting
     */
    public Kernel elements(long count) {
        return with(ELEMENTS, GantryException.notNegative(count, "the number of elements"));
    }

    /**
     * Sets the dynamic shared memory. More than 48 KiB is opted into.
     *
     * @param bytes its size for each block
     * @return the kernel with that setting
     */
    public Kernel sharedBytes(long bytes) {
        return with(SHARED_BYTES, GantryException.notNegative(bytes, "the size of shared memory"));
    }

    /**
     * Sets the stream.
     *
     * @param stream the stream, or null for the default one
     * @return the kernel with that setting
     */
    public Kernel stream(DeviceStream stream) {
        return new Kernel(code, settings, stream);
    }

    /**
     * Makes launches wait, for a limited time.
     *
     * @param timeout how long to wait before the device is cancelled
     * @return the kernel with that setting
     */
    public Kernel timeout(Duration timeout) {
        return with(TIMEOUT, Call.nanoseconds(timeout));
    }

    /**
     * Runs all blocks at once, for {@code grid.sync()}. That is implied where the kernel's own PTX has one.
     *
     * @param on whether to ask for it
     * @return the kernel with that setting
     */
    public Kernel cooperative(boolean on) {
        return with(FLAGS, on ? COOPERATIVE : 0);
    }

    private Kernel with(int setting, long value) {
        long[] next = settings.clone();
        next[setting] = value;
        return new Kernel(code, next, stream);
    }

    private Kernel with(int setting, String what, int x, int y, int z) {
        if (x < 1 || y < 1 || z < 1) {
            throw GantryException.refusal("a " + what + " of " + x + " x " + y + " x " + z + " is refused",
                                          "each axis is at least 1");
        }
        long[] next = settings.clone();
        next[setting] = x;
        next[setting + 1] = y;
        next[setting + 2] = z;
        return new Kernel(code, next, stream);
    }

    /**
     * Checks the arguments against the kernel's signature, and queues it. With host data or a timeout this waits for
     * the kernel; otherwise a fault is reported by a later call.
     *
     * <ul>
     * <li>A number or a {@code boolean} is converted to its parameter's type, and refused if it does not fit.
     * <li>Host data is copied to the device, and back unless the parameter points to const. It is not converted, and
     *     it changes only if the kernel succeeds.
     * <li>A {@link DeviceBuffer} or a {@link DeviceFunction} is its address, and {@code null} is a null pointer.
     * <li>A {@link Variable} is its value.
     * <li>An {@link Arg} expresses the rest, such as a struct.
     * </ul>
     *
     * @param arguments one for each parameter
     */
    public void launch(Object... arguments) {
        queue(0, arguments);
    }

    /**
     * Launches as {@link #launch} does, waits for the kernel, and reports its fault.
     *
     * @param arguments one for each parameter
     */
    public void launchAndWait(Object... arguments) {
        queue(Call.WAIT, arguments);
    }

    private void queue(int flags, Object[] arguments) {
        try (Call call = Call.forLaunch()) {
            writeTo(call, flags, arguments);
            if (!isEmpty()) {
                call.run(Operation.KERNEL_LAUNCH);
            }
        }
    }

    boolean isEmpty() {
        return settings[ELEMENTS] == 0;
    }

    Parameter[] parameters() {
        return code.parameters();
    }

    /** Writes the kernel, its options and its arguments. Java passes a lone null in place of the array. */
    void writeTo(Call call, int flags, Object[] arguments) {
        call.hold(code.program()).words(code.pointer(), flags, call.held(stream)).words(settings);
        Arg.writeAll(call, arguments == null ? new Object[1] : arguments, code.parameters(), code.declaration());
    }

    /** {@return its declaration, such as "twice(const float *x, float *y, int n)"} */
    @Override
    public String toString() {
        return code.declaration();
    }
}
