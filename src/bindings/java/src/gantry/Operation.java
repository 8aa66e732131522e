package gantry;

import java.util.Locale;

/** The operations of jni/operations.c, each with the words that it takes and, after a colon, those that it gives. */
enum Operation {
    VERSION,                // : text
    GPU_COUNT,              // : count
    DEVICE_OPEN,            // name, check, seed: device, site
    DEVICE_INFO,            // device: name, model, is GPU, architecture, multiprocessors, shared, memory, checks
    DEVICE_WAIT,            // device, timeout
    DEVICE_CANCEL,          // device
    DEVICE_RESET,           // device
    DEVICE_SET_PRINTER,     // device, site or 0
    DEVICE_FREE,
    SITE_TAKE_PRINTED,      // site: text or 0, length
    PRINTED_FREE,
    STREAM_NEW,             // device: stream, CUstream
    STREAM_ADOPT,           // device, CUstream: stream, CUstream
    STREAM_WAIT,            // stream, timeout
    STREAM_AFTER,           // stream, earlier stream
    STREAM_FREE,
    EVENT_RECORD,           // device, stream (one of them 0): event
    EVENT_REACHED,          // event: whether
    EVENT_WAIT,             // event
    EVENT_ELAPSED,          // start, end: nanoseconds
    EVENT_FREE,
    BUFFER_NEW,             // device, type, count: buffer, address
    BUFFER_WRAP,            // device, type, count, address: buffer, address
    BUFFER_TRANSFER,        // buffer, reads, offset, size, host, stream
    BUFFER_COPY,            // buffer, source buffer, size, stream
    BUFFER_CLEAR,           // buffer, stream
    BUFFER_FREE,
    PROGRAM_LOAD,           // device, inputs, options: program, log, number of kernels
    PROGRAM_LINK,           // path, architectures, inputs, options
    PROGRAM_SAVE,           // program: data, size
    PROGRAM_KERNEL_NAME,    // program, index: name
    PROGRAM_KERNEL,         // program, name: kernel, name, declaration, number of parameters, most threads
    PROGRAM_FUNCTION,       // program, name: function, address
    PROGRAM_VARIABLE,       // program, name: variable, declaration, address, size, type, is opaque, is pointer
    PROGRAM_FREE,
    SAVED_FREE,
    FUNCTION_FREE,
    VARIABLE_TRANSFER,      // variable, reads, offset, size, host
    VARIABLE_SET,           // variable, one argument
    VARIABLE_FREE,
    KERNEL_PARAMETER,       // kernel, index: the components of a Parameter
    KERNEL_RESIDENT_BLOCKS, // kernel, threads, shared bytes: blocks
    KERNEL_LAUNCH,          // kernel, options, arguments
    KERNEL_FREE,
    SEQUENCE_NEW,           // device: sequence
    SEQUENCE_ADD_LAUNCH,    // sequence, kernel, options, arguments
    SEQUENCE_ADD_COPY,      // sequence, two arguments, size
    SEQUENCE_ADD_CLEAR,     // sequence, one argument, size
    SEQUENCE_SET,           // sequence, step, index, one argument
    SEQUENCE_REPLACE,       // sequence, old buffer, buffer
    SEQUENCE_RUN,           // sequence, stream, flags, timeout
    SEQUENCE_FREE;

    private volatile long address;

    /** Loads the libraries at first use. Not in an initialiser, so that each failure says why, and a retry can work. */
    long address() {
        if (address == 0) {
            Libraries.load();
            address = Native.find(name().toLowerCase(Locale.ROOT));
            if (address == 0) {
                throw new UnsatisfiedLinkError("gantry's native library has no operation " + this);
            }
        }
        return address;
    }
}
