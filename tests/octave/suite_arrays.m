function tests = suite_arrays()
    % gpuArray and gpuDevice, as scripts use them. What Octave does with a host array is the reference.
    tests = localfunctions();
end

function test_every_class_comes_back()
    for type = {'double', 'single', 'logical', 'int8', 'uint8', 'int16', 'uint16', 'int32', 'uint32', 'int64', 'uint64'}
        x = cast(reshape(0:11, 2, 3, 2), type{1});
        g = gpuArray(x);
        assert(gather(g), x);
        assert({class(g), classUnderlying(g), underlyingType(g)}, {'gpuArray', type{1}, type{1}});
        assert([isnumeric(g), isfloat(g), isinteger(g), islogical(g)], ...
               [isnumeric(x), isfloat(x), isinteger(x), islogical(x)]);
        assert(isaUnderlying(g, type{1}) && isgpuarray(g) && ~isgpuarray(x));
    end
    assert(gather(gpuArray(single([1 + 2i; 3]))), single([1 + 2i; 3]));
    assert(gather(gpuArray(zeros(0, 3))), zeros(0, 3));
    assert(nthargout(1:3, @gather, 1, gpuArray(2), gantry.Array(3)), {1, 2, 3});
    assert(gather({1}), {1});
    refuses(@() gpuArray({1}), 'argument', 'class cell');
end

function test_half_precision()
    a = gantry.Array([1, 1 + 2^-10, 1 + 2^-12], 'half');
    assert({classUnderlying(a), gather(a)}, {'half', single([1, 1 + 2^-10, 1])});
    refuses(@() gantry.Array(1, 'cell'), 'argument', 'class ''cell''');
end

function test_shape_queries()
    queries = {@size, @numel, @ndims, @length, @isempty, @isscalar, @isvector, @isrow, @iscolumn, @ismatrix, @rows, ...
               @columns, @isreal, @iscomplex, @(x) size(x, 2), @(x) size(x, 7), @(x) size(x, [3 1]), ...
               @(x) nthargout(1:2, @size, x), @(x) nthargout(1:4, @size, x)};
    for x = {5, 1:3, [1i; 2], ones(2, 3, 4), zeros(0, 3)}
        for query = queries
            assert(isequal(query{1}(gpuArray(x{1})), query{1}(x{1})), '%s of %s', ...
                   func2str(query{1}), mat2str(size(x{1})));
        end
    end
end

function test_creation()
    like = gpuArray(single(1i));
    made = {zeros(2, 'gpuArray'), zeros(2)
            zeros([1 3], 'int32', 'gpuArray'), zeros(1, 3, 'int32')
            ones(int32(2), 1, 'single', 'gpuArray'), ones(2, 1, 'single')
            eye(2, 'gpuArray'), full(eye(2))
            true(1, 2, 'gpuArray'), true(1, 2)
            NaN(1, 'gpuArray'), NaN
            gpuArray.zeros(2, 3, 'uint8'), zeros(2, 3, 'uint8')
            gpuArray.ones(), 1
            ones('gpuArray'), 1
            zeros(uint16(2), uint16(1), 'gpuArray'), [0; 0]
            gpuArray.randperm(1), 1
            gpuArray.Inf(1, 2), [Inf Inf]
            gpuArray.colon(1, 3), 1:3
            gpuArray.linspace(0, 1, 3), [0 0.5 1]
            zeros(1, 2, 'like', like), complex(single([0 0]))};
    for row = made'
        assert(class(row{1}), 'gpuArray');
        assert(gather(row{1}), row{2});
    end
    assert(classUnderlying(rand(2, 'single', 'gpuArray')), 'single');
    assert(size(gpuArray.randn(2, 3)), [2 3]);
    assert(gather(randi([4 4], 1, 2, 'int16', 'gpuArray')), int16([4 4]));
end

function test_results_of_arithmetic_stand_for_device_arrays()
    x = 2 * gpuArray(single(1));
    for make = {@zeros, @ones, @eye, @rand, @randn, @NaN, @Inf, @(varargin) randi(5, varargin{:})}
        made = make{1}(2, 3, 'like', x);
        assert({classUnderlying(made), size(made)}, {'single', [2 3]});
    end
    assert(existsOnGPU(x));
    refuses(@() existsOnGPU({}), 'argument', 'not a cell');
end

function test_seeding()
    gpurng(7, 'Threefry');
    saved = gpurng();
    first = gather(rand(1, 3, 'gpuArray'));
    gpurng(saved);
    assert(gather(gpuArray.rand(1, 3)), first);
    gpurng(7);
    assert(gather(rand(1, 3, 'gpuArray')), first);
end

function test_host_creation_is_unchanged()
    assert(zeros(2, 'int8'), builtin('zeros', 2, 'int8'));
    assert(ones(2, 'like', single(1)), single([1 1; 1 1]));
    assert(zeros(1, gpuArray(2)), [0 0]);
    assert(typeinfo(eye(2)), 'diagonal matrix');
    rand('state', 1);
    first = rand(1, 2);
    rand('state', uint32(1));
    assert(builtin('rand', 1, 2), first);
end

function test_indexing()
    x = reshape(1:24, 2, 3, 4);
    reads = {@(a) a(5), @(a) a(end), @(a) a(2, 3, 4), @(a) a(2, end), @(a) a(1, 2, 3, 1), @(a) a(:), ...
             @(a) a(:, end, 1), @(a) a(a > 20), @(a) a(true), @(a) a([]), @(a) a(2:3)};
    for read = reads
        assert(read{1}(gpuArray(x)), read{1}(x));
    end
    g = gpuArray(x);
    assert({x(gpuArray([2 4])), g(gpuArray([2 4])), x(gpuArray([false true]))}, {[2 4], [2 4], 2});
    fail('g(25)', 'out of bound');
    fail('g(3, 1, 1)', 'out of bound');
    fail('g(0)', 'index');
    refuses(@() g.owned, 'argument', 'no fields');
end

function test_assignment_has_value_semantics()
    g = gpuArray(single([1 2 3]));
    h = g;
    h(2) = 20;
    h(end + 1) = gpuArray(single(4));
    h(1) = [];
    assert({class(h), gather(h), gather(g)}, {'gpuArray', single([20 3 4]), single([1 2 3])});
    s.field = g;
    s.field(:) = 0;
    assert(gather(s.field), single([0 0 0]));
end

function test_what_stays_on_the_device()
    x = [1 2 3; 4 5 6];
    for action = {@single, @int16, @transpose, @ctranspose, @complex, @(a) reshape(a, [], 1), ...
                  @(a) reshape(a, [1 2 3 1])}
        g = action{1}(gpuArray(x));
        assert({class(g), gather(g)}, {'gpuArray', action{1}(x)});
    end
    assert(~isreal(single(complex(gpuArray(x)))));
    refuses(@() reshape(gpuArray(x), 2, 2), 'argument', '6 elements');
    refuses(@() reshape(gpuArray(x), 4, []), 'argument', '6 elements do not divide by 4');
end

function test_functions_give_host_arrays()
    x = [1 -2; 3 4];
    actions = {@(a) 2 * a + a.^2, @(a) -a \ [1; 2], @(a) max(abs(a(:) - 1)), @(a) nthargout(1:2, @max, a), @mean, ...
               @(a) [a, a], @(a) [a; a], @(a) a > 0 & ~a, @(a) isequal(a, x), @(a) sprintf('%d ', a), @fft, ...
               @(a) arrayfun(@(v) v + 1, a), @(a) evalc('disp(a)'), @(a) evalc('fprintf(''%d'', a)')};
    for action = actions
        assert(action{1}(gpuArray(x)), action{1}(x));
    end
end

function test_conditions()
    turns = 0;
    flag = gpuArray(int32(1));
    while flag
        turns = turns + 1;
        flag(1) = turns < 3;
    end
    assert(turns, 3);
end

function test_display()
    g = gpuArray(single([1 2; 3 4]));
    assert(regexp(evalc('g'), '^g =\s+2x2 single gpuArray\s+1\s+2\s+3\s+4\s*$'));
end

function test_saving_warns_and_loads_no_handle()
    [g, x] = deal(gpuArray([1 2]), 3);
    file = tempname();
    remove = onCleanup(@() delete(file));
    assert(regexp(evalc('save(''-binary'', file, ''g'', ''x'')'), 'save gather\(g\)'));
    assert(regexp(evalc('loaded = load(file);'), 'loaded empty'));
    assert({gather(loaded.g), loaded.x, gather(g)}, {[], x, [1 2]});
end

function test_memory_is_given_back()
    % On the CPU device, since a GPU's free memory changes with what other processes do.
    usual = gantry.Device();
    back = onCleanup(@() gantry.Device(usual.Id));
    d = gantry.Device('cpu');
    wait(d);
    before = d.AvailableMemory;
    g = zeros(2^23, 1, 'single', 'gpuArray');
    assert(before - d.AvailableMemory >= 2^25);
    k = test_kernel('saxpy', 1);
    for i = 1:3
        g = feval(k, 1, 1, g, 1);
    end
    refuses(@() feval(k, 1, 1, g, 0.5), 'argument', '0\.5');
    clear g;
    assert(before - d.AvailableMemory < 2^25);
end

function test_device()
    d = gpuDevice();
    assert({d.Index, d.SIMDWidth, d.MaxThreadBlockSize, d.DeviceSelected}, {1, 32, [1024 1024 64], true});
    assert(regexp(d.ComputeCapability, '^\d+\.\d$'));
    assert(gpuDeviceCount() >= 1 && canUseGPU());
    assert(parallel.gpu.GPUDevice.count(), gpuDeviceCount());
    assert(parallel.gpu.GPUDevice.isAvailable() && ~parallel.gpu.GPUDevice.isAvailable(99));
    assert(['k.', parallel.gpu.ptxext], 'k.ptxa64');
    assert(regexp(evalc('d'), 'MaxGridSize: \[2147483647 65535 65535\]'));
    assert(gputimeit(@() pause(0.04)) > 0);
    refuses(@() gpuDevice(99), 'argument', 'from 1 to');
    refuses(@() gantry.Device('tpu'), 'argument', 'no device');
    refuses(@() wait(d, -1), 'argument', 'timeout');
end

function test_reset_loses_arrays()
    [g, k] = deal(gpuArray([1 2]), test_kernel('count', 1));
    gpuDevice(1);
    assert(~existsOnGPU(g) && ~existsOnGPU(k) && existsOnGPU(gpuArray(1)));
    assert(regexp(evalc('g'), '1x2 double.*lost'));
    refuses(@() gather(g), 'argument', 'reset');
    refuses(@() feval(k), 'argument', 'reset');
end
