package gantry;

/**
 * A program's {@code __device__}, {@code __constant__} or {@code __managed__} variable. As a kernel's argument it
 * stands for its value. Each method comes after all earlier work on the device.
 */
public final class Variable {
    private final Region region;
    private final String declaration;
    private final long address;
    private final Parameter asParameter;
    private final boolean isPointer;
    /** Never read: it keeps the buffers that the variable points to from being freed as unreachable. */
    private Object assigned;

    Variable(Handle program, long[] made) {
        region = new Region(program, made[0], Operation.VARIABLE_TRANSFER, DType.of(made[4]), made[3]);
        declaration = Native.text(made[1]);
        address = made[2];
        asParameter = made[5] != 0 ? Parameter.OPAQUE : Parameter.UNKNOWN;
        isPointer = made[6] != 0;
    }

    Handle program() {
        return region.owner();
    }

    long pointer() {
        return region.pointer();
    }

    /** {@return the type that all its numbers share, or {@link DType#UNTYPED} where none is known} */
    public DType type() {
        return region.type();
    }

    /** {@return its size} */
    public long sizeInBytes() {
        return region.size();
    }

    /** {@return its address on the device, valid while the program is open and reachable} */
    public long address() {
        return program().ifOpen(address);
    }

    /**
     * Sets the whole variable, converting and checking the value as a launch does. A buffer that it then points to
     * stays reachable for as long as the program does, but must not be closed while kernels use it.
     *
     * @param value any argument of {@link Kernel#launch}, or host data that fills the variable
     */
    public void set(Object value) {
        if (value != null && HostData.accepts(value) && !isPointer) {
            long size = HostData.of(value).size();
            if (size < sizeInBytes()) {
                throw GantryException.refusal(size + " bytes do not fill " + declaration + ", which has "
                                              + sizeInBytes(), "call write() to set a part");
            }
            write(value);
            return;
        }
        try (Call call = new Call()) {
            Arg.writeOne(call.hold(program()).word(pointer()), value, asParameter);
            call.run(Operation.VARIABLE_SET);
            assigned = value;
        }
    }

    /**
     * Copies host data to the variable's start.
     *
     * @param data host data of the variable's type
     */
    public void write(Object data) {
        write(0, data);
    }

    /**
     * Copies host data into the variable.
     *
     * @param index that of the first element of {@link #type()} to write
     * @param data  host data of the variable's type
     */
    public void write(long index, Object data) {
        region.transfer(false, index, data, null);
    }

    /**
     * Fills host data from the variable's start.
     *
     * @param <T>  the type of the host data
     * @param data host data of the variable's type
     * @return {@code data}
     */
    public <T> T read(T data) {
        return read(0, data);
    }

    /**
     * Fills host data from the variable.
     *
     * @param <T>   the type of the host data
     * @param index that of the first element of {@link #type()} to read
     * @param data  host data of the variable's type
     * @return {@code data}
     */
    public <T> T read(long index, T data) {
        region.transfer(true, index, data, null);
        return data;
    }

    /** {@return its declaration, such as "float table[16]"} */
    @Override
    public String toString() {
        return declaration;
    }
}
