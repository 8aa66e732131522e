classdef Device < handle
    % DEVICE  A GPU, or the CPU.
    %
    %   d = gantry.Device()        the current device, on which arrays and kernels are made
    %   d = gantry.Device(id)      makes 'auto', 'cpu', 'gpu' or 'gpu:N' the current one
    %   d = gantry.Device(id, 'Check', true, 'Seed', n)
    %
    %   At first the current device is GANTRY_DEVICE's, or else a GPU if there is
    %   one. Check runs kernels under the checker, and Seed fixes the order of
    %   their threads. Both need the CPU.

    properties (SetAccess = private)
        Name
        Id
        Index
        ComputeCapability
        SupportsDouble = true
        DriverVersion
        MaxThreadsPerBlock
        MaxShmemPerBlock
        MaxThreadBlockSize
        MaxGridSize
        SIMDWidth = 32
        TotalMemory
        MultiprocessorCount
        DeviceSupported = true
        DeviceAvailable = true
        Check
        Seed
    end

    properties (Dependent, SetAccess = private)
        AvailableMemory
        DeviceSelected
    end

    properties (Hidden, Dependent, SetAccess = private)
        FreeMemory
    end

    properties (Hidden, SetAccess = private)
        Number
    end

    methods

        function d = Device(id, varargin)
            if nargin == 0
                info = gantry_mex('device');
            else
                options = gantry.internal.readOptions(struct('Check', false, 'Seed', 0), varargin, ...
                                                      'name the device first, as in gantry.Device(''cpu'', ...)');
                info = gantry_mex('device', gantry.internal.asText(id, 'a device''s id'), options.Check, options.Seed);
            end
            for name = fieldnames(info)'
                d.(name{1}) = info.(name{1});
            end
        end

        function bytes = get.AvailableMemory(d)
            bytes = gantry_mex('free_memory', d.Number);
        end

        function bytes = get.FreeMemory(d)
            bytes = d.AvailableMemory;
        end

        function yes = get.DeviceSelected(d)
            current = gantry_mex('device');
            yes = current.Number == d.Number;
        end

        function wait(d, timeout)
            % WAIT  Waits for the device's kernels, and reports their faults.
            %   wait(d, seconds) cancels those that take longer.
            if nargin < 2
                timeout = 0;
            end
            validateattributes(timeout, {'numeric'}, {'scalar', 'real'}, 'wait', 'the timeout');
            gantry_mex('wait', d.Number, double(timeout));
        end

        function reset(d)
            % RESET  Makes the device usable after a fault or a cancel. Its arrays and kernels are lost.
            gantry_mex('reset', d.Number);
        end

        function list = findings(~)
            % FINDINGS  The findings of the latest error gantry:check, as a struct array.
            list = jsondecode(gantry_mex('findings'));
        end

        function disp(d)
            gantry.internal.showProperties(d, {'Name', 'Id', 'Index', 'ComputeCapability', 'DriverVersion', ...
                                               'MaxThreadsPerBlock', 'MaxShmemPerBlock', 'MaxThreadBlockSize', ...
                                               'MaxGridSize', 'SIMDWidth', 'TotalMemory', 'MultiprocessorCount', ...
                                               'Check', 'Seed'});
        end

    end
end
