package gantry;

import java.util.Objects;

/**
 * An argument that a plain Java value cannot express. {@link Kernel#launch} lists those that need none of this.
 */
public final class Arg {
    /** The values of gantry_arg_kind. */
    private static final int INT = 1;
    private static final int UINT = 2;
    private static final int FLOAT = 3;
    private static final int BYTES = 4;
    private static final int STRUCT = 5;
    private static final int BUFFER = 6;
    private static final int POINTER = 7;
    private static final int HOST = 8;
    private static final int FUNCTION = 9;
    private static final int VARIABLE = 10;

    /** The values of gantry_direction. */
    private static final int AUTO = 0;
    private static final int IN = 1;
    private static final int OUT = 2;
    private static final int INOUT = 3;

    private static final int DEPTH_LIMIT = 64;

    private final int kind;
    /** Host data, a struct's members, or a device buffer. */
    private final Object object;
    /** A number's bits, an address, or a byte offset. */
    private final long number;
    private final int direction;
    /** Null unless stated. */
    private final DType type;

    private Arg(int kind, Object object, long number, int direction, DType type) {
        this.kind = kind;
        this.object = object;
        this.number = number;
        this.direction = direction;
        this.type = type;
    }

    /**
     * Host data that is copied to the device, and not back.
     *
     * @param data host data, or what {@link #as} made of it
     * @return the argument
     */
    public static Arg in(Object data) {
        return directed(data, IN);
    }

    /**
     * Host data that only comes back. The kernel gets zeros.
     *
     * @param data host data, or what {@link #as} made of it
     * @return the argument
     */
    public static Arg out(Object data) {
        return directed(data, OUT);
    }

    /**
     * Host data that is copied to the device and back, even for a pointer to const.
     *
     * @param data host data, or what {@link #as} made of it
     * @return the argument
     */
    public static Arg inOut(Object data) {
        return directed(data, INOUT);
    }

    /**
     * A struct or a vector type, passed by value. Where only the struct's size is known, its members have their Java
     * types and are laid out as C does.
     *
     * @param members arguments of any kind; inner structs and arrays may be nested or written flat
     * @return the argument
     */
    public static Arg struct(Object... members) {
        return new Arg(STRUCT, members.clone(), 0, AUTO, null);
    }

    /**
     * A value as it lies in memory.
     *
     * @param data host data of exactly the parameter's size
     * @return the argument
     */
    public static Arg bytes(Object data) {
        HostData.of(data);
        return new Arg(BYTES, data, 0, AUTO, null);
    }

    /**
     * An unsigned integer of up to 64 bits.
     *
     * @param bits its bits: -1 is 2<sup>64</sup> - 1
     * @return the argument
     */
    public static Arg unsigned(long bits) {
        return new Arg(UINT, null, bits, AUTO, null);
    }

    /**
     * An unsigned integer of up to 32 bits.
     *
     * @param bits its bits: -1 is 2<sup>32</sup> - 1
     * @return the argument
     */
    public static Arg unsigned(int bits) {
        return unsigned(Integer.toUnsignedLong(bits));
    }

    /**
     * A device address from another library. One that the device does not know is refused.
     *
     * @param address a {@code CUdeviceptr}
     * @return the argument
     */
    public static Arg pointer(long address) {
        return new Arg(POINTER, null, address, AUTO, null);
    }

    /**
     * A value with its type stated. A number is converted to that type. Host data is not, so its elements must have
     * the type's size; {@link DType#UNTYPED} passes it, or a device buffer, as unchecked bytes.
     *
     * @param type  the type of the number, or of the elements
     * @param value a number, host data, a device buffer, or an argument made of one of them
     * @return the argument
     */
    public static Arg as(DType type, Object value) {
        Arg arg = value instanceof Arg given ? given : of(value);
        if (arg == null || arg.kind == STRUCT || arg.kind == BYTES) {
            throw GantryException.refusal("only a number, a pointer or an array can be given a type", null);
        }
        return new Arg(arg.kind, arg.object, arg.number, arg.direction, Objects.requireNonNull(type));
    }

    static Arg at(DeviceBuffer buffer, long byteOffset) {
        return new Arg(BUFFER, buffer, byteOffset, AUTO, null);
    }

    private static Arg directed(Object data, int direction) {
        Arg arg = data instanceof Arg given ? given : of(Objects.requireNonNull(data));
        if (arg == null || arg.kind != HOST) {
            throw GantryException.refusal("only host data has a direction", "pass anything else as it is");
        }
        return new Arg(HOST, arg.object, 0, direction, arg.type);
    }

    /** A plain value as an argument; null for a function, a variable, and what cannot be passed. */
    private static Arg of(Object value) {
        if (value instanceof DeviceBuffer buffer) {
            return at(buffer, 0);
        } else if (value instanceof Integer || value instanceof Long || value instanceof Short
                   || value instanceof Byte) {
            return new Arg(INT, null, ((Number) value).longValue(), AUTO, null);
        } else if (value instanceof Float || value instanceof Double) {
            return new Arg(FLOAT, null, Double.doubleToRawLongBits(((Number) value).doubleValue()), AUTO, null);
        } else if (value instanceof Boolean truth) {
            return new Arg(INT, null, truth ? 1 : 0, AUTO, null);
        } else if (value instanceof Character character) {
            return new Arg(INT, null, character, AUTO, null);
        } else if (value == null) {
            return pointer(0);
        }
        return HostData.accepts(value) ? new Arg(HOST, value, 0, AUTO, null) : null;
    }

    /** Writes a list of arguments, as read_args() of jni/words.c reads it. */
    static void writeAll(Call call, Object[] values, Parameter[] parameters, String owner) {
        call.word(values.length);
        for (int i = 0; i < values.length; i++) {
            try {
                write(call, values[i], i < parameters.length ? parameters[i] : Parameter.UNKNOWN, 0);
            } catch (GantryException refusal) {
                throw GantryException.refusal("argument " + (i + 1) + " of " + owner + ": " + refusal.reason(),
                                              refusal.fix().orElse(null));
            }
        }
    }

    static void writeOne(Call call, Object value, Parameter parameter) {
        write(call.word(1), value, parameter, 0);
    }

    private static void write(Call call, Object value, Parameter parameter, int depth) {
        // The commonest three come first, and allocate nothing.
        if (value instanceof DeviceBuffer buffer) {
            call.words(BUFFER, 0, call.held(buffer.handle()));
        } else if (value instanceof Integer integer && !parameter.opaque()) {
            call.words(INT, 0, integer);
        } else if (value instanceof Float single && !parameter.opaque()) {
            call.words(FLOAT, 0, Double.doubleToRawLongBits(single));
        } else if (value instanceof DeviceFunction function) {
            call.hold(function.program()).words(FUNCTION, 0, function.pointer());
        } else if (value instanceof Variable variable) {
            call.hold(variable.program()).words(VARIABLE, 0, variable.pointer());
        } else if (value instanceof Arg arg) {
            arg.write(call, parameter, depth, arg.type);
        } else {
            Arg arg = of(value);
            if (arg == null) {
                throw GantryException.refusal("a " + value.getClass().getTypeName() + " cannot be passed to a kernel",
                                              "pass a number, a one-dimensional primitive array, a buffer or an Arg");
            }
            // A whole parameter takes any integer that fits, whereas a member's type decides the layout.
            boolean stated = parameter.opaque() && (depth > 0 || arg.kind == FLOAT);
            arg.write(call, parameter, depth, stated ? DType.ofBox(value) : null);
        }
    }

    private void write(Call call, Parameter parameter, int depth, DType stated) {
        long tags = tags(kind, stated == null ? DType.UNTYPED : stated, AUTO);
        switch (kind) {
            case BUFFER -> {
                // To the library, UNTYPED means the buffer's own type. Its bytes are U8, or whatever is wanted.
                DType bytes = parameter.element() == DType.UNTYPED ? DType.U8 : parameter.element();
                call.word(stated == DType.UNTYPED ? tags(BUFFER, bytes, AUTO) : tags).word(number)
                    .handle(((DeviceBuffer) object).handle());
            }
            case HOST -> writeHost(call, parameter);
            case BYTES -> {
                HostData data = HostData.of(object);
                call.word(tags).word(data.size()).memory(data, Call.GOES);
            }
            case STRUCT -> {
                if (depth == DEPTH_LIMIT) {
                    throw GantryException.refusal("the struct is nested too deeply", null);
                }
                Object[] members = (Object[]) object;
                call.words(tags, 0, members.length);
                for (Object member : members) {
                    write(call, member, parameter.opaque() ? Parameter.OPAQUE : Parameter.UNKNOWN, depth + 1);
                }
            }
            default -> call.words(tags, 0, number);
        }
    }

    private void writeHost(Call call, Parameter parameter) {
        HostData data = HostData.of(object);
        DType element = type;
        if (element == null) {
            element = data.carries(parameter.element()) ? parameter.element() : data.type();
        }
        data.checkType(element);
        data.checkOrder(parameter.alignment());
        boolean staysThere = parameter.readOnly() || (data.readOnly() && !parameter.writable());
        int way = direction;
        if (way == AUTO && staysThere) {
            way = IN;
        }
        if (way != IN) {
            data.checkWritable();
        }
        call.word(tags(HOST, element, way)).word(data.size() / element.size())
            .memory(data, (way == OUT ? 0 : Call.GOES) | (way == IN ? 0 : Call.RETURNS));
    }

    private static long tags(int kind, DType type, int direction) {
        return kind | type.ordinal() << 8 | direction << 16;
    }

    /** The bytes from a place of a copy to its end, or -1 for what is no place. */
    static long sizeOfPlace(Object place) {
        if (place instanceof Variable variable) {
            return variable.sizeInBytes();
        }
        Arg arg = place instanceof Arg given ? given : of(place);
        if (arg != null && arg.kind == BUFFER) {
            return ((DeviceBuffer) arg.object).sizeInBytes() - arg.number;
        }
        return arg != null && arg.kind == HOST ? HostData.of(arg.object).size() : -1;
    }

    /** The host data that a value stands for, or null. */
    static HostData hostDataOf(Object value) {
        Arg arg = value instanceof Arg given ? given : of(value);
        return arg != null && arg.kind == HOST ? HostData.of(arg.object) : null;
    }
}
