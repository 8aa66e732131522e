function tests = suite_extensions()
    % What gantry adds to MathWorks' class.
    tests = localfunctions();
end

function test_sources_as_text_and_bytes()
    k = gantry.CUDAKernel({'extern __device__ int f(); __global__ void k(int *out) { *out = f(); }', ...
                           uint8('__device__ int f() { return N; }')}, '', '', 'Defines', 'N=42');
    assert(gather(feval(k, 0)), int32(42));
    refuses(@() gantry.CUDAKernel({'extern __device__ int f(); __global__ void k(int *out) { *out = f(); }', ...
                                   'plain.ptx'}, '', 'k'), 'link', 'f\(\)');
end

function test_templates()
    assert(gather(feval(test_kernel('negate_all<short>', 2), [1 -2])), int16([-1 2]));
end

function test_launch_works_in_place()
    k = test_kernel('saxpy', 1);
    refuses(@() fitTo(k, -1), 'argument', 'the number of threads');
    fitTo(k, 0);
    fitTo(k, 5000);
    assert(prod(k.GridSize) * prod(k.ThreadBlockSize) >= 5000);
    y = ones(1, 5000, 'single', 'gpuArray');
    [alias, own] = deal(y, copy(y));
    launch(k, 2, 1:5000, y, 5000);
    assert({gather(alias), gather(own)}, {single(3:2:10001), ones(1, 5000, 'single')});
    overwrite(y, 1:5000);
    assert(gather(alias), single(1:5000));
    refuses(@() overwrite(y, 1:3), 'argument', '5000 elements, and was given 3');
    refuses(@() launch(k, 2, y, 1:5000, 5000), 'argument', 'argument 3 \(y\).*would be lost');
end

function test_structs_with_pointers()
    k = test_kernel('copy_view', 1);
    to = gantry.Array([0 0 0], 'single');
    launch(k, struct('n', 2, 'from', [5 6], 'to', to));
    assert(gather(to), single([5 6 0]));
    launch(k, {to, gpuArray(single(7)), 1});
    assert(gather(to), single([7 6 0]));
    refuses(@() feval(k, {to, 1, 1}), 'argument', 'use launch');
    refuses(@() launch(k, {to, 1}), 'argument', '3 members, and was given 2');
    refuses(@() launch(k, struct('to', to, 'form', 1, 'n', 1)), 'argument', 'no field from');
end

function test_structs_of_unknown_members()
    k = gantry.CUDAKernel('plain.ptx', 'float *, struct Unseen', 'store_pair');
    assert(gather(feval(k, [0 0], {single(1.5), int32(3)})), single([1.5 3]));
    assert(gather(feval(k, [0 0], [typecast(single(2), 'uint8'), typecast(int32(4), 'uint8')])), single([2 4]));
    refuses(@() feval(k, [0 0], {1.5, 3}), 'argument', '16 bytes');
end

function test_kernels_share_their_program()
    p = gantry.Program('kernels.cu');
    counter = deviceVariable(p, 'counter');
    feval(kernel(p, 'count'));
    assert({gather(counter), gather(feval(p.kernel('read_c'), 0))}, {int32(8), int32(8)});
    overwrite(counter, 100);
    assert(gather(feval(p.kernel('saxpy'), 1, 1, 0, 1)), single(1));
    assert(gather(counter), int32(100));
    numbers = deviceVariable(p, 'table');
    overwrite(numbers, int8([1 2 3]));
    assert(gather(numbers), [1 2 3]);
    refuses(@() overwrite(numbers, [1 2]), 'argument', '3 values');
    refuses(@() overwrite(counter, 0.5), 'argument', '0\.5');
    assert(regexp(evalc('p'), 'saxpy\(float a'));
end

function test_a_variable_keeps_the_array_that_it_points_to()
    k = test_kernel('follow', 1);
    array = gpuArray(int32(42));
    handle = gantryHandle(array);
    overwrite(deviceVariable(k, 'cursor'), array);
    clear array;
    assert(gantry_mex('exists', handle));
    assert(gather(feval(k, 0)), int32(42));
    overwrite(deviceVariable(k, 'cursor'), []);
    assert(~gantry_mex('exists', handle));
end

function test_function_handles()
    k = gantry.CUDAKernel('kernels.cu', '', 'apply', 'Functions', 'triple');
    assert(k.ArgumentTypes, {'in function', 'inout int32 vector'});
    f = deviceFunction(k, 'triple');
    assert(gather(feval(k, f, 5)), int32(15));
    refuses(@() feval(k, @abs, 5), 'argument', 'deviceFunction');
    refuses(@() feval(k, 'triple', 5), 'argument', 'deviceFunction');
    refuses(@() feval(test_kernel('apply', 1), f, 5), 'argument', 'another program');
    refuses(@() deviceFunction(test_kernel('apply', 1), 'triple'), 'notFound', 'triple');
    refuses(@() gather(f), 'argument', 'variable is needed, not a device function');
end

function test_sequences()
    k = test_kernel('saxpy', 2);
    [x, y, saved, other] = deal(gpuArray(single([1 2])), gpuArray(single([9 9])), gpuArray(single([0 0])), ...
                                gpuArray(single([100 200])));
    s = gantry.Sequence();
    addClear(s, y);
    assert(add(s, k, 1, x, y, 2), 2);
    k.ThreadBlockSize = 1;
    add(s, k, 10, [1 1], y, 2);
    addCopy(s, saved, y);
    assert({s.NumSteps, gather(y)}, {4, single([9 9])});
    run(s);
    assert(gather(saved), single([11 2]));

    setArgument(s, 3, 1, 20);
    overwrite(x, [3 4]);
    run(s);
    assert(gather(saved), single([23 4]));

    replace(s, x, other);
    clear k x y other;
    wait(gpuDevice());
    setArgument(s, 2, 1, 2);
    run(s);
    assert(gather(saved), single([220 400]));
end

function test_a_refused_step_changes_nothing()
    k = test_kernel('saxpy', 1);
    y = gpuArray(single(0));
    s = gantry.Sequence();
    add(s, k, 1, 1, y, 1);
    addClear(s, copy(y));
    refuses(@() add(s, k, 1, 1, 0, 1), 'argument', 'would be lost');
    refuses(@() add(s, 7), 'argument', 'CUDAKernel');
    refuses(@() addCopy(s, y, gpuArray(1)), 'argument', 'alike');
    refuses(@() addClear(s, 1), 'argument', 'device array is needed');
    refuses(@() replace(s, y, gpuArray(single([]))), 'argument', 'alike');
    refuses(@() setArgument(s, 2, 1, 1), 'argument', 'number of a launch');
    refuses(@() setArgument(s, 1, 0, 1), 'argument', 'no argument 0');
    refuses(@() setArgument(s, 1, 4, 0.5), 'argument', '0\.5');
    run(s);
    assert({s.NumSteps, gather(y)}, {2, single(1)});
end

function test_the_checker()
    usual = gantry.Device();
    back = onCleanup(@() gantry.Device(usual.Id));
    outside = gpuArray(int32(0));
    d = gantry.Device('cpu', 'Check', true, 'Seed', 3);
    assert({d.Check, d.Seed, d.DeviceSelected, usual.DeviceSelected}, {true, 3, true, false});
    k = test_kernel('race', 64);
    refuses(@() feval(k, 0), 'check', 'kernels\.cu:\d+.*race');
    assert(findings(d).kind, 'race');
    k.ThreadBlockSize = 1;
    assert(gather(feval(k, 5)), int32(0));
    refuses(@() launch(k, outside), 'argument', 'cpu');
end

function test_the_mex_file_refuses_misuse()
    refuses(@() gantry_mex(), 'argument', 'own classes');
    refuses(@() gantry_mex('download'), 'argument', 'own classes');
    refuses(@() gantry_mex('download', 1), 'argument', 'device array is needed');
    handle = gantryHandle(gantry.Array(1));
    reuser = gantry.Array(2);
    refuses(@() gantry_mex('download', handle), 'argument', 'freed');
    assert(gather(reuser), 2);
end
