package gantry;

import java.nio.charset.StandardCharsets;
import java.nio.file.FileSystems;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Function;

/**
 * Device code that is compiled, linked and loaded. Its inputs are any mix of CUDA source, PTX, cubins, fatbins, objects
 * and libraries, in any order. Its kernels, functions and variables need no closing, and last until it is closed.
 */
public final class Program implements AutoCloseable {
    private final Handle handle;
    private final Device device;
    private final String log;
    private final int kernelCount;
    private final Map<Optional<String>, Kernel> kernels = new ConcurrentHashMap<>();
    private final Map<Optional<String>, DeviceFunction> functions = new ConcurrentHashMap<>();
    private final Map<Optional<String>, Variable> variables = new ConcurrentHashMap<>();

    private Program(Device target, long[] made) {
        log = Native.text(made[1]);
        kernelCount = (int) made[2];
        handle = new Handle("program", target.site(), made[0], Operation.PROGRAM_FREE);
        handle.keep(variables); // and so the buffers that they point to, also where only a kernel is left
        device = target.lentBy(handle);
    }

    /**
     * Loads files on the default device.
     *
     * @param files their paths
     * @return the program
     */
    public static Program load(String... files) {
        return builder().files(files).load();
    }

    /**
     * Loads files on the default device.
     *
     * @param files their paths
     * @return the program
     */
    public static Program load(Path... files) {
        return builder().files(files).load();
    }

    /**
     * Loads class-path resources on the default device.
     *
     * @param owner as for {@link Builder#resources}
     * @param names the resources' names
     * @return the program
     */
    public static Program loadResources(Class<?> owner, String... names) {
        return builder().resources(owner, names).load();
    }

    /** {@return a builder, for a program with options or with inputs of several kinds} */
    public static Builder builder() {
        return new Builder();
    }

    /** {@return its device, which needs no closing and is usable until the program is closed} */
    public Device device() {
        return device;
    }

    /** {@return the compilers' warnings, or ""} */
    public String log() {
        return log;
    }

    /** {@return the names of its kernels} */
    public List<String> kernelNames() {
        List<String> names = new ArrayList<>();
        try (Call call = new Call()) {
            call.hold(handle);
            for (int i = 0; i < kernelCount; i++) {
                names.add(Native.text(call.word(handle.pointer()).word(i).run(Operation.PROGRAM_KERNEL_NAME)[0]));
            }
        }
        return List.copyOf(names);
    }

    /** {@return its only kernel} */
    public Kernel kernel() {
        return kernel(Optional.empty());
    }

    /**
     * Finds a kernel. A template that was not named at load is instantiated now, unless the program has variables.
     *
     * @param name as in the source, such as "ns::scale&lt;float&gt;" or "blend(float, float)", or mangled
     * @return the kernel, with a grid and a block of 1
     */
    public Kernel kernel(String name) {
        return kernel(Optional.of(name));
    }

    private Kernel kernel(Optional<String> name) {
        Kernel known = kernels.get(name); // programs look a kernel up for each launch
        if (known != null) {
            handle.checkOpen();
            return known;
        }
        return find(kernels, name, Operation.PROGRAM_KERNEL, Operation.KERNEL_FREE, made -> Kernel.of(handle, made));
    }

    /**
     * Finds a device function.
     *
     * @param name one that {@link Builder#functions} named, since linkers drop the others
     * @return the function
     */
    public DeviceFunction function(String name) {
        return find(functions, Optional.of(name), Operation.PROGRAM_FUNCTION, Operation.FUNCTION_FREE,
                    made -> new DeviceFunction(handle, name, made));
    }

    /**
     * Finds a variable.
     *
     * @param name as in the source, or mangled
     * @return the variable
     */
    public Variable variable(String name) {
        return find(variables, Optional.of(name), Operation.PROGRAM_VARIABLE, Operation.VARIABLE_FREE,
                    made -> new Variable(handle, made));
    }

    private <T> T find(Map<Optional<String>, T> known, Optional<String> name, Operation find, Operation free,
                       Function<long[], T> wrap) {
        try (Call call = new Call()) {
            call.handle(handle);
            return known.computeIfAbsent(name, absent -> {
                long[] made = call.text(name.orElse(null)).run(find);
                handle.own(made[0], free);
                return wrap.apply(made);
            });
        }
    }

    /**
     * Saves the program for another process, machine or kind of device, where it needs no file and no compiler.
     *
     * @return an input for {@link Builder#bytes}, to be loaded alone and without options
     */
    public byte[] save() {
        return Call.take(handle.run(Operation.PROGRAM_SAVE, 0), Operation.SAVED_FREE);
    }

    /** Unloads the program after queued work, and once no sequence uses it. This does not report a kernel's fault. */
    @Override
    public void close() {
        handle.close();
    }

    /** Collects inputs and options. Each method that takes several values adds to those given before. */
    public static final class Builder {
        /** The values of gantry_program_flag. */
        private static final int NO_CACHE = 1;
        private static final int LINE_INFO = 2;

        private final List<Input> inputs = new ArrayList<>();
        private final List<String> includeDirs = new ArrayList<>();
        private final List<String> defines = new ArrayList<>();
        private final List<String> compilerOptions = new ArrayList<>();
        private final List<String> kernels = new ArrayList<>();
        private final List<String> functions = new ArrayList<>();
        private final List<String> variables = new ArrayList<>();
        private final List<String> prototypes = new ArrayList<>();
        private final Device.Builder deviceToOpen = Device.builder();
        private Device device;
        private boolean check;
        private boolean cache = true;
        private boolean lineInfo;

        private Builder() {
        }

        /**
         * Adds files.
         *
         * @param paths their paths
         * @return this builder
         */
        public Builder files(String... paths) {
            List.of(paths).forEach(path -> inputs.add(new Input(path, null)));
            return this;
        }

        /**
         * Adds files.
         *
         * @param paths their paths, in the default file system
         * @return this builder
         */
        public Builder files(Path... paths) {
            return files(nativePaths(paths));
        }

        /**
         * Adds class-path resources, which are read now. A source may {@code #include "..."} other resources by their
         * relative names.
         *
         * @param owner the class whose {@link Class#getResourceAsStream} finds them; in a named module, their package
         *              must be open to gantry
         * @param names relative to the owner's package, or starting with "/"
         * @return this builder
         */
        public Builder resources(Class<?> owner, String... names) {
            List.of(names).forEach(name -> inputs.add(Resources.read(owner, name)));
            return this;
        }

        /**
         * Adds CUDA source or PTX.
         *
         * @param name the name in messages, and where {@code #include "..."} starts
         * @param text the code
         * @return this builder
         */
        public Builder source(String name, String text) {
            return bytes(name, text.getBytes(StandardCharsets.UTF_8));
        }

        /**
         * Adds an input of any kind from memory.
         *
         * @param name the name in messages
         * @param data what a file would hold
         * @return this builder
         */
        public Builder bytes(String name, byte[] data) {
            inputs.add(new Input(Objects.requireNonNull(name), data.clone()));
            return this;
        }

        /**
         * Chooses an open device, in place of the default one.
         *
         * @param target the device, which may be closed after the load
         * @return this builder
         */
        public Builder device(Device target) {
            device = Objects.requireNonNull(target);
            return this;
        }

        /**
         * Chooses a device by its name, in place of the default one.
         *
         * @param name as for {@link Device#open(String)}
         * @return this builder
         */
        public Builder device(String name) {
            deviceToOpen.name(name);
            device = null;
            return this;
        }

        /**
         * Runs the kernels under the checker, as {@link Device.Builder#check} does. Their buffers must then come from
         * {@link Program#device()}.
         *
         * @param on whether to check
         * @return this builder
         */
        public Builder check(boolean on) {
            check = on;
            return this;
        }

        /**
         * Adds folders of headers, as {@code -I} does.
         *
         * @param folders their paths, in the default file system
         * @return this builder
         */
        public Builder includeDirs(Path... folders) {
            return add(includeDirs, nativePaths(folders));
        }

        /**
         * Defines macros, as {@code -D} does.
         *
         * @param macros each "NAME" or "NAME=VALUE"
         * @return this builder
         */
        public Builder defines(String... macros) {
            return add(defines, macros);
        }

        /**
         * Adds options for the compiler.
         *
         * @param options such as "--use_fast_math"
         * @return this builder
         */
        public Builder compilerOptions(String... options) {
            return add(compilerOptions, options);
        }

        /**
         * Names wanted kernels, so that templates are instantiated and archives searched.
         *
         * @param names as for {@link Program#kernel(String)}
         * @return this builder
         */
        public Builder kernels(String... names) {
            return add(kernels, names);
        }

        /**
         * Names the device functions that {@link Program#function} will give.
         *
         * @param names as in the source, or mangled
         * @return this builder
         */
        public Builder functions(String... names) {
            return add(functions, names);
        }

        /**
         * Names wanted variables, so that templates are instantiated and archives searched.
         *
         * @param names as in the source, or mangled
         * @return this builder
         */
        public Builder variables(String... names) {
            return add(variables, names);
        }

        /**
         * Gives types and parameter names where the code has none.
         *
         * @param declarations in C, such as "void ramp(int n, double *out)"
         * @return this builder
         */
        public Builder prototypes(String... declarations) {
            return add(prototypes, declarations);
        }

        /**
         * Chooses whether compiled code comes from the disk cache and goes to it, as it does by default.
         *
         * @param on whether to use the cache
         * @return this builder
         */
        public Builder cache(boolean on) {
            cache = on;
            return this;
        }

        /**
         * Compiles sources with line information.
         *
         * @param on whether to include it
         * @return this builder
         */
        public Builder lineInfo(boolean on) {
            lineInfo = on;
            return this;
        }

        /** {@return the program, compiled, linked and loaded} */
        public Program load() {
            if (device == null) {
                try (Device opened = deviceToOpen.check(check).open()) {
                    return loadOn(opened);
                }
            }
            if (check && !device.checks()) {
                throw GantryException.refusal("a check is asked for, but " + device.name() + " was opened without one",
                                              "open it with Device.builder().check(true)");
            }
            return loadOn(device);
        }

        private Program loadOn(Device target) {
            try (Call call = new Call()) {
                return new Program(target, writeTo(target.writeTo(call)).run(Operation.PROGRAM_LOAD));
            }
        }

        /**
         * Links the inputs into one fatbin, for gantry or for any program that calls {@code cuModuleLoad}. It takes no
         * device.
         *
         * @param file          is written whole, or not at all
         * @param architectures such as "sm_90"; each gets a cubin, beside merged PTX where the inputs allow
         */
        public void link(Path file, String... architectures) {
            writeTo(new Call().text(nativePaths(file)[0]).texts(List.of(architectures))).run(Operation.PROGRAM_LINK);
        }

        private Call writeTo(Call call) {
            call.word(inputs.size());
            for (Input input : inputs) {
                call.text(input.name()).bytes(input.data()).word(input.data() == null ? 0 : input.data().length);
            }
            return call.word((cache ? 0 : NO_CACHE) | (lineInfo ? LINE_INFO : 0)).texts(includeDirs).texts(defines)
                .texts(compilerOptions).texts(kernels).texts(functions).texts(variables).texts(prototypes);
        }

        private Builder add(List<String> list, String[] values) {
            list.addAll(List.of(values));
            return this;
        }

        private static String[] nativePaths(Path... paths) {
            for (Path path : paths) {
                if (path.getFileSystem() != FileSystems.getDefault()) {
                    throw GantryException.refusal(path.toUri() + " is not in the default file system",
                                                  "give an input as a resource, or as bytes");
                }
            }
            return Arrays.stream(paths).map(Path::toString).toArray(String[]::new);
        }
    }
}
