function tests = suite_contract()
    % What MathWorks documents of CUDAKernel.
    tests = localfunctions();
end

function c = third_output(varargin)
    [~, ~, c] = feval(varargin{:});
end

function test_properties()
    k = parallel.gpu.CUDAKernel('plain.ptx', 'plain.cu', 'add');
    assert(class(k), 'parallel.gpu.CUDAKernel');
    assert({k.ThreadBlockSize, k.GridSize, k.SharedMemorySize}, {[1 1 1], [1 1 1], 0});
    assert({k.EntryPoint, k.NumRHSArguments, k.MaxNumLHSArguments, k.MaxThreadsPerBlock}, {'add', 2, 1, 1024});
    assert(k.ArgumentTypes, {'inout double vector', 'in double vector'});
    assert(existsOnGPU(k));
    assert(regexp(evalc('k'), 'ThreadBlockSize: \[1 1 1\].*EntryPoint: ''add''.*{''inout double vector''  ''in'));
    for name = {'MaxThreadsPerBlock', 'EntryPoint', 'NumRHSArguments', 'MaxNumLHSArguments', 'ArgumentTypes'}
        fail(['k.', name{1}, ' = 1'], 'cannot be set');
    end
end

function test_kernel_is_a_handle()
    k = gantry.CUDAKernel('plain.ptx', 'plain.cu', 'add');
    same = k;
    same.ThreadBlockSize = 2;
    clear same;
    assert(gather(k.feval([1 2], [10 20])), [11 22]);
end

function test_ptx_as_text_or_on_the_path()
    k = gantry.CUDAKernel(fileread('plain.ptx'), 'double *, const double *', 'add');
    assert(gather(feval(k, 1, 2)), 3);
    here = pwd();
    addpath(here);
    back = onCleanup(@() cd(here));
    cd('/');
    assert(gather(feval(gantry.CUDAKernel('plain.ptx', 'plain.cu', 'add'), 1, 2)), 3);
end

function test_names()
    assert(gantry.CUDAKernel('plain.ptx', 'plain.cu', 'add').EntryPoint, 'add');
    assert(gantry.CUDAKernel('plain.ptx', 'plain.cu', 'offs').EntryPoint, 'add_offsets');
    assert(gantry.CUDAKernel('plain.ptx', 'int *', 'offs').ArgumentTypes, {'inout int32 vector'});
    assert(gantry.CUDAKernel('kernels.cu', '', 'saxpy').EntryPoint, '_Z5saxpyfPKfPfi');
    assert(gantry.CUDAKernel('kernels.cu', 'kernels.cu', 'xpyfPK').EntryPoint, '_Z5saxpyfPKfPfi');
    refuses(@() gantry.CUDAKernel('plain.ptx', 'plain.cu', 'store'), 'notFound', '2 entry points.*_pair.*_one');
    refuses(@() gantry.CUDAKernel('plain.ptx', 'plain.cu', 'add_ofsets'), 'notFound', 'add_offsets');
    refuses(@() gantry.CUDAKernel('plain.ptx', 'plain.cu'), 'notFound', '4 kernels.*third argument');
end

function test_types_from_the_source()
    assert(gantry.CUDAKernel('plain.ptx', 'plain.cu', 'add_offsets').ArgumentTypes, {'inout int32 vector'});
    k = gantry.CUDAKernel('plain.ptx', 'plain.cu', 'store_pair');
    assert(k.ArgumentTypes, {'inout single vector', 'in Pair scalar'});
    assert(gather(feval(k, [0 0], struct('count', 3, 'scale', 1.5))), single([1.5 3]));
    % Only a compiler can tell which typedef counts.
    assert(gantry.CUDAKernel('plain.ptx', 'plain.cu', 'store_one').ArgumentTypes, {'inout single vector'});
    assert(gantry.CUDAKernel('plain.ptx', 'plain.cu', 'store_one', 'Defines', 'WIDE').ArgumentTypes, ...
           {'inout double vector'});
end

function test_plain_declarations_need_no_compiler()
    file = [tempname(), '.cu'];
    remove = onCleanup(@() delete(file));
    id = fopen(file, 'w');
    fprintf(id, '#include "absent.h"\n// caf%c\n%s', 233, fileread('plain.cu'));
    fclose(id);
    assert(gantry.CUDAKernel('plain.ptx', file, 'add').NumRHSArguments, 2);
    assert(gantry.CUDAKernel('plain.ptx', file, 'store_pair').ArgumentTypes{2}, 'in Pair scalar');
    refuses(@() gantry.CUDAKernel('plain.ptx', file, 'store_one'), 'argument', 'absent\.h.*give its prototype');
end

function test_bad_construction()
    refuses(@() gantry.CUDAKernel('absent.ptx', 'int *'), 'io', 'absent\.ptx');
    refuses(@() gantry.CUDAKernel('plain.ptx', 'absent.cu', 'add'), 'io', 'absent\.cu');
    refuses(@() gantry.CUDAKernel('plain.ptx', '', 'add'), 'argument', 'which parameters are pointers');
    refuses(@() gantry.CUDAKernel('plain.ptx', 'kernels.cu', 'add'), 'argument', 'does not define add');
    refuses(@() gantry.CUDAKernel('plain.ptx', 'double *, int', 'add'), 'argument', 'disagrees');
    refuses(@() gantry.CUDAKernel('plain.ptx', 7), 'argument', 'row of text');
    refuses(@() gantry.CUDAKernel(['plain.ptx', char(0), '.cu']), 'argument', 'NUL');
    refuses(@() gantry.CUDAKernel('examples/twice/twice.cu', 'twice'), 'argument', 'give the name third');
    refuses(@() gantry.Program('plain.ptx', 'kernels.cu'), 'argument', 'one cell array');
    refuses(@() gantry.CUDAKernel({}), 'argument', 'no inputs');
    refuses(@() gantry.CUDAKernel('plain.ptx', '', '', 'Colour', 1), 'argument', 'no option ''Colour''');
    refuses(@() gantry.CUDAKernel('__global__ void k() { 100%; }'), 'compile', 'expected');
end

function test_sizes_reach_the_kernel()
    k = test_kernel('shape', [4 2]);
    k.GridSize = int32([3; 5; 7]);
    k.ThreadBlockSize(3) = 8;
    k.SharedMemorySize = 256;
    assert({k.ThreadBlockSize, k.GridSize}, {[4 2 8], [3 5 7]});
    assert(gather(feval(k, zeros(1, 7))), uint32([3 5 7 4 2 8 256]));
end

function test_sizes_are_validated()
    k = test_kernel('shape', 2);
    assert(k.MaxThreadsPerBlock, 64);
    cases = {'ThreadBlockSize', [1 0 0], 'as in \[1 1 1\]'
             'GridSize', [8 0], 'as in \[8 1\]'
             'ThreadBlockSize', [8 9], '72 threads.*is 64'
             'ThreadBlockSize', [1 1 65], 'limit of \[1024 1024 64\]'
             'GridSize', [1 65536], 'limit'
             'GridSize', 2^32 + 1, 'limit'
             'GridSize', 2.5, 'whole numbers'
             'GridSize', -1, 'positive'
             'GridSize', NaN, 'whole numbers'
             'GridSize', [], 'one to three'
             'GridSize', [1 1 1 1], 'one to three'
             'GridSize', '1', 'whole numbers'
             'SharedMemorySize', -1, 'bytes'
             'SharedMemorySize', [1 2], 'bytes'
             'SharedMemorySize', 1e9, 'bytes'};
    for row = cases'
        refuses(@() subsasgn(k, substruct('.', row{1}), row{2}), 'argument', row{3});
    end
    assert({k.ThreadBlockSize, k.GridSize, k.SharedMemorySize}, {[2 1 1], [1 1 1], 0});
end

function test_outputs_and_inputs()
    k = test_kernel('swap_two', 6);
    [a, b] = deal(gpuArray([1 2 3; 4 5 6]), gpuArray(reshape(11:16, 1, 2, 3)));
    [c, d] = feval(k, a, 0, b);
    assert({class(c), size(c), size(d)}, {'gpuArray', [2 3], [1 2 3]});
    assert({gather(c), gather(d)}, {[11 13 15; 12 14 16], reshape([1 4 2 5 3 6], 1, 2, 3)});
    assert(gather(feval(k, a, 0, b)), gather(c));
    feval(k, a, 0, b);
    assert(gather(ans), gather(c));
    assert({gather(a), gather(b)}, {[1 2 3; 4 5 6], reshape(11:16, 1, 2, 3)});
    refuses(@() third_output(k, a, 0, b), 'argument', '2 non-const pointers');
    refuses(@() feval(k, a, b), 'argument', 'takes 3 arguments, and was given 2');
end

function test_host_data_is_converted()
    k = test_kernel('saxpy', 4);
    assert(gather(feval(k, int8(2), 1:4, logical([1; 0; 1; 0]), 4)), single([3; 4; 7; 8]));
    assert(gather(feval(k, 1, eye(2), [Inf NaN 0 0], uint64(4))), single([Inf NaN 0 1]));
    big = intmax('uint64') - 1;
    assert(gather(feval(test_kernel('scalars', 1), [0 0 0], true, -128, big)), [1, 128, big]);
    assert(char(gather(feval(test_kernel('capitals', 3), 'aBc'))), 'ABC');
    assert(gather(feval(test_kernel('sum_lanes', 1), 0, 1:4, [0 0 100])), single(110));
end

function test_what_does_not_fit_is_refused()
    k = test_kernel('saxpy', 1);
    refuses(@() feval(k, 1, 1, 1, 2.5), 'argument', 'argument 4 \(n\).*2\.5');
    refuses(@() feval(k, 1, 1, 1, 2^31), 'argument', 'argument 4 \(n\).*2147483648');
    refuses(@() feval(k, [1 2], 1, 1, 1), 'argument', 'argument 1 \(a\).*one real number');
    refuses(@() feval(k, [], 1, 1, 1), 'argument', 'one real number');
    refuses(@() feval(k, 1i, 1, 1, 1), 'argument', 'one real number');
    refuses(@() feval(k, 1, 1i, 1, 1), 'argument', 'argument 2 \(x\).*complex');
    refuses(@() feval(k, 1, [1 1e300], 1, 1), 'argument', 'element 2.*single\(x\)');
    refuses(@() feval(k, 1, sparse(1), 1, 1), 'argument', 'full\(x\)');
    refuses(@() feval(k, 1, {1}, 1, 1), 'argument', 'class cell');
    refuses(@() feval(k, {1}, 1, 1, 1), 'argument', 'cell cannot be passed as float');
    refuses(@() feval(k, k, 1, 1, 1), 'argument', 'CUDAKernel cannot go');
    refuses(@() feval(test_kernel('sum_lanes', 1), 0, 1:5, 1:3), 'argument', 'no whole number of const float4');
end

function test_device_arrays_must_match()
    k = test_kernel('saxpy', 1);
    x = gpuArray(single(3));
    assert(gather(feval(k, x, x, x, 1)), single(12));
    refuses(@() feval(k, 1, gpuArray(1), x, 1), 'argument', 'of double.*''in single vector''');
    refuses(@() feval(k, gpuArray(1), x, x, 1), 'argument', 'of double.*''in single scalar''');
    refuses(@() feval(k, 1, complex(x), x, 1), 'argument', 'of single complex');
    refuses(@() feval(test_kernel('rotate', 1), x, 1), 'argument', 'make this one single complex');
end

function test_two_lanes_are_complex()
    k = test_kernel('rotate', 2);
    assert(k.ArgumentTypes, {'inout single complex vector', 'in single complex scalar'});
    assert(gather(feval(k, [1 + 2i, 3], 1i)), single([-2 + 1i, 3i]));
    z = feval(k, [1 2], 2);
    assert(~isreal(z) && iscomplex(gather(z)));
    assert(gather(feval(k, z, 1i)), single([2i 4i]));
    z = feval(test_kernel('conjugate', 1), 3 + 4i);
    assert({classUnderlying(z), gather(z)}, {'int32', 3 - 4i});
end

function test_an_empty_array_is_null()
    k = test_kernel('is_null', 1);
    assert(gather(feval(k, false, [])) && gather(feval(k, false, gpuArray(single([])))) && ~gather(feval(k, true, 0)));
end

function test_constant_memory()
    k = gantry.CUDAKernel('plain.ptx', 'plain.cu', 'add_offsets');
    k.ThreadBlockSize = 4;
    setConstantMemory(k, 'offsets', int32([1 2 3 4]));
    setConstantMemory(k, 'offsets', gpuArray(int32([10 20 30])), 'offsets', single(1));
    expected = int32([hex2dec('3F800000'), 20, 30, 4]);
    assert(gather(feval(k, zeros(1, 4))), expected);
    refuses(@() setConstantMemory(k, 'offsets', int32(0), 'offsets', 1:3), 'argument', '16 bytes.*double value has 24');
    refuses(@() setConstantMemory(k, 'offsets', int32(0), 'offset', 1), 'notFound', 'offsets');
    refuses(@() setConstantMemory(k, 'offsets'), 'argument', 'pairs');
    refuses(@() setConstantMemory(k, 1, 1), 'argument', 'text');
    assert(gather(feval(k, zeros(1, 4))), expected);
end

function test_printf_goes_to_octave()
    k = test_kernel('greet', 1);
    assert(evalc('feval(k, 50); wait(gpuDevice);'), sprintf('50%% done\n'));
end

function test_mexcuda()
    needs_nvcc();
    mexcuda('-ptx', 'plain.cu', '-o', 'made here.ptx');
    assert(gather(feval(gantry.CUDAKernel('made here.ptx', 'plain.cu', 'add'), 1, 2)), 3);
    refuses(@() mexcuda('-ptx', '-no''such; echo'), 'compile', '-no''such; echo');
    refuses(@() mexcuda('plain.cu'), 'unsupported', '-ptx');
end
