function tests = suite_survival()
    % Faults, signals, `clear all` and exit, on the CPU device, which recovers from them.
    gantry.Device('cpu');
    tests = localfunctions();
end

function test_a_fault()
    refuses(@() gather(feval(test_kernel('wild', 1), 0)), 'fault', 'wild.*illegal address.*reset.*new process');
    refuses(@() gpuArray(1), 'fault', 'wild');
    reset(gpuDevice());
    assert(gather(feval(test_kernel('read_counter', 1), 0)), int32(7));
end

function test_a_timeout()
    feval(test_kernel('spin', 1), 0);
    refuses(@() wait(gpuDevice(), 0.05), 'cancelled', 'timed out');
    reset(gpuDevice());
    feval(test_kernel('spin', 1), 0);
    reset(gpuDevice());
    assert(gather(gpuArray(1)), 1);
end

function test_calls_leak_nothing()
    % Each call hands its command's name over as text. 16 bytes lost in each would come to 800 KB.
    handle = gantryHandle(gpuArray(1));
    pages = [0 0];
    for round = 1:2
        for i = 1:50000
            gantry_mex('exists', handle);
        end
        counts = sscanf(fileread('/proc/self/statm'), '%d');
        pages(round) = counts(2);
    end
    assert(diff(pages) < 100, '%d more pages are resident', diff(pages));
end

function test_clear_all()
    expect('kept 5 again 7', ...
           'k = test_kernel(''count'', 1); s = gantry.Sequence(); add(s, k); run(s);', ...
           'setappdata(0, ''g'', gpuArray(5));', ...
           'clear all; clear functions; clear gantry_mex;', ...
           'fprintf(''kept %d '', getappdata(0, ''g''));', ...
           'fprintf(''again %d'', feval(test_kernel(''read_counter'', 1), 0));');
end

function test_unloading_the_package()
    expect('unloaded', 'k = test_kernel(''count'', 1); a = gpuArray(1); b = gpuArray(2);', ...
           'pkg unload gantry', 'clear a; disp unloaded');
end

function test_exit_with_a_running_kernel()
    expect('cleared', 'k = test_kernel(''spin'', 1); a = gpuArray(1); y = feval(k, 0);', ...
           'clear all; disp cleared; exit');
end

function test_exit_prints()
    expect('9% done', 'k = test_kernel(''greet'', 1); feval(k, 9);');
end

function test_ctrl_c_stops_a_kernel()
    expect('gantry:cancelled then 2', ...
           ['y = feval(test_kernel(''spin'', 1), 0); ', signal_soon('INT'), ...
            'try, gather(y); end, disp(''not interrupted'')'], ...
           'try, gather(y); catch problem, fprintf(''%s '', problem.identifier); end', ...
           'reset(gpuDevice()); fprintf(''then %d'', gpuArray(2));');
end

function test_ctrl_c_between_kernels_loses_nothing()
    expect('counted 1', 'k = test_kernel(''saxpy'', 1); y = feval(k, 1, 1, 0, 1); d = gpuDevice();', ...
           [signal_soon('INT'), 'while true, launch(k, 1, 1, y, 1); wait(d); end'], ...
           'pause(1.1); fprintf(''counted %d'', gather(y) >= 1);');
end

function test_sigterm()
    [status, output] = session({'crash_dumps_octave_core(false); y = feval(test_kernel(''spin'', 1), 0);', ...
                                [signal_soon('TERM'), 'gather(y);'], 'pause(20); disp(''went on'')'});
    assert(status < 100 && isempty(strfind(output, 'went on')), 'status %d: %s', status, output);
end

function code = signal_soon(name)
    code = sprintf('system(sprintf(''sleep 0.3; kill -%s %%d; sleep 0.5'', getpid()), false, ''async''); ', name);
end

function [status, output] = session(lines)
    % Types the lines at the prompt of another Octave.
    file = tempname();
    remove = onCleanup(@() delete(file));
    id = fopen(file, 'w');
    fprintf(id, '%s\n', 'PS1(''''); pkg load gantry', lines{:});
    fclose(id);
    [status, output] = system(['GANTRY_DEVICE=cpu timeout -s KILL 30 octave-cli -qiH --no-line-editing 2>&1 <', file]);
end

function expect(text, varargin)
    [status, output] = session(varargin);
    quiet = isempty(regexp(output, 'warning|fatal|not interrupted', 'once'));
    assert(status == 0 && quiet && ~isempty(strfind(output, text)), 'status %d: %s', status, output);
end
