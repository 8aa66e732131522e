classdef CUDAKernel < handle
    % CUDAKERNEL  A CUDA kernel, on a GPU or on the CPU.
    %
    %   k = gantry.CUDAKernel(ptx, cuFileOrPrototype)
    %   k = gantry.CUDAKernel(ptx, cuFileOrPrototype, name)
    %   k = gantry.CUDAKernel(ptx, cuFileOrPrototype, name, option, value, ...)
    %
    %   ptx is a path or the text of PTX or CUDA source, a cell array of any
    %   inputs to link, or a gantry.Program. The second argument gives the
    %   parameters' types, and may be '' unless the kernel is extern "C" PTX.
    %   name is the kernel's, or a part of its entry point that no other has.
    %   The options are those of gantry.Program.
    %
    %     k = gantry.CUDAKernel('twice.ptx', 'twice.cu');
    %     k.ThreadBlockSize = 3;
    %     y = gather(feval(k, [1 2.5 3], zeros(1, 3), 3))
    %
    %   See also gantry.Program, gantry.Sequence, gantry.Device.

    properties
        ThreadBlockSize = [1 1 1]
        GridSize = [1 1 1]
        SharedMemorySize = 0
    end

    properties (SetAccess = private)
        MaxThreadsPerBlock
        EntryPoint
        MaxNumLHSArguments
        NumRHSArguments
        ArgumentTypes
        Program
    end

    properties (Hidden, SetAccess = private)
        Owned
    end

    methods

        function k = CUDAKernel(ptx, types, name, varargin)
            if nargin < 1
                error('gantry:argument', 'CUDAKernel needs PTX or CUDA source');
            end
            if nargin < 2
                types = '';
            end
            if nargin < 3
                name = '';
            end
            found = gantry.internal.findKernel(ptx, gantry.internal.asText(types, 'the .cu file or prototype'), ...
                                               gantry.internal.asText(name, 'the kernel''s name'), varargin);
            k.Owned = found.Owned;
            k.Program = found.Program;
            k.MaxThreadsPerBlock = found.MaxThreads;
            k.EntryPoint = found.EntryPoint;
            k.MaxNumLHSArguments = found.Outputs;
            k.NumRHSArguments = numel(found.Types);
            k.ArgumentTypes = found.Types;
        end

        function set.ThreadBlockSize(k, value)
            k.ThreadBlockSize = checkedBlock(k, value);
        end

        function set.GridSize(k, value)
            k.GridSize = checkedGrid(k, value);
        end

        function set.SharedMemorySize(k, value)
            k.SharedMemorySize = checkedShared(k, value);
        end

        function varargout = feval(k, varargin)
            % FEVAL  Runs the kernel, and returns its non-const pointers as new device arrays.
            %   [y1, ..., ym] = feval(k, x1, ..., xn) leaves x1 to xn as they were.
            if nargout > k.MaxNumLHSArguments
                error('gantry:argument', '%s has %d non-const pointers to return, and was asked for %d', ...
                      k.EntryPoint, k.MaxNumLHSArguments, nargout);
            end
            args = gantry.internal.unwrap(varargin, true);
            varargout = cell(1, min(max(nargout, 1), k.MaxNumLHSArguments));
            [varargout{1:numel(varargout)}] = gantry_mex('feval', k.Owned.handle, launchShape(k), args{:});
            for i = 1:numel(varargout)
                if isstruct(varargout{i})
                    varargout{i} = gantry.internal.nativeArray(gantry.internal.own(varargout{i}));
                end
            end
        end

        function launch(k, varargin)
            % LAUNCH  Runs the kernel on the device arrays themselves, with no copies.
            %   launch(k, x1, ..., xn) changes them for every variable that holds one.
            args = gantry.internal.unwrap(varargin, false);
            gantry_mex('launch', k.Owned.handle, launchShape(k), args{:});
        end

        function fitTo(k, threads)
            % FITTO  Sets ThreadBlockSize and GridSize for at least so many threads along x.
            %   fitTo(k, n) picks the block with the best occupancy. The kernel must check its index.
            shape = gantry_mex('fit', k.Owned.handle, gantry.internal.toHost(threads), k.SharedMemorySize);
            k.GridSize = shape(1:3);
            k.ThreadBlockSize = shape(4:6);
        end

        function setConstantMemory(k, varargin)
            % SETCONSTANTMEMORY  Copies values' bytes, unconverted, to the start of __constant__ variables.
            %   setConstantMemory(k, name1, value1, name2, value2, ...)
            if isempty(varargin) || mod(numel(varargin), 2)
                error('gantry:argument', 'setConstantMemory takes pairs of a name and a value');
            end
            args = gantry.internal.unwrap(varargin, false);
            gantry_mex('write_bytes', k.Program.Owned.handle, args{:});
        end

        function f = deviceFunction(k, name)
            % DEVICEFUNCTION  A __device__ function that the option 'Functions' named, as an argument.
            f = deviceFunction(k.Program, name);
        end

        function v = deviceVariable(k, name)
            % DEVICEVARIABLE  A variable of the kernel's program, to read, to set, or to pass by value.
            v = deviceVariable(k.Program, name);
        end

        function yes = existsOnGPU(k)
            % EXISTSONGPU  False once the kernel's device has been reset.
            yes = gantry_mex('exists', k.Owned.handle);
        end

        function disp(k)
            gantry.internal.showProperties(k, {'ThreadBlockSize', 'MaxThreadsPerBlock', 'GridSize', ...
                                               'SharedMemorySize', 'EntryPoint', 'MaxNumLHSArguments', ...
                                               'NumRHSArguments', 'ArgumentTypes'});
        end

    end

    methods (Hidden)

        function shape = launchShape(k)
            shape = [k.GridSize, k.ThreadBlockSize, k.SharedMemorySize];
        end

    end

    methods (Access = private)

        function block = checkedBlock(k, value)
            block = gantry.internal.extent('ThreadBlockSize', value, k.Program.Device.MaxThreadBlockSize);
            if prod(block) > k.MaxThreadsPerBlock
                error('gantry:argument', ['ThreadBlockSize %s has %d threads, and MaxThreadsPerBlock is %d' ...
                                          '\n  fix: use smaller blocks, and more of them'], ...
                      mat2str(block), prod(block), k.MaxThreadsPerBlock);
            end
        end

        function grid = checkedGrid(k, value)
            grid = gantry.internal.extent('GridSize', value, k.Program.Device.MaxGridSize);
        end

        function bytes = checkedShared(k, value)
            most = k.Program.Device.MaxShmemPerBlock;
            bytes = gantry.internal.wholeNumbers(value);
            if ~isscalar(bytes) || bytes < 0 || bytes > most
                error('gantry:argument', 'SharedMemorySize is a whole number of bytes, from 0 to %d', most);
            end
        end

    end
end
