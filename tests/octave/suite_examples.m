function tests = suite_examples()
    % The scripts under examples/.
    tests = localfunctions();
end

function test_old_ptx()
    assert(example('old-ptx/old_ptx.m'), 0:299);
end

function test_callback()
    needs_nvcc();
    assert(example('callback/callback.m'), int32([9 49; -3 -7]));
end

function test_multi_ptx()
    needs_nvcc();
    assert(example('multi-ptx/multi_ptx.m'), single([7 14]));
end

function test_child_launch()
    assert(example('child-launch/child_launch.m'), int32([0 100; 1 101]));
end

function result = example(script)
    assert(sum(fileread(['examples/', script]) == newline) < 10);
    result = [];
    evalc(['run examples/', script]);
end
