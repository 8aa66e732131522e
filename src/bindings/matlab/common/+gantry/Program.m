classdef Program < handle
    % PROGRAM  Device code, compiled, linked and loaded on the current device.
    %
    %   p = gantry.Program(inputs, option, value, ...)
    %
    %   An input is a path, the text of PTX or CUDA source, or a file's contents
    %   as uint8. Several go in a cell array. Kernels of one program share its
    %   variables and functions.
    %
    %   These options take text, or a cell array of it:
    %     Functions        device functions that deviceFunction will give
    %     Kernels          templates to instantiate, and kernels to find in archives
    %     Variables        the same for variables
    %     Prototypes       C declarations of kernels and variables
    %     IncludeDirs, Defines, CompilerOptions
    %   LineInfo (false) and Cache (true) take a logical.
    %
    %   See also gantry.CUDAKernel.

    properties (SetAccess = private)
        Device
        Kernels
        Log
    end

    properties (Hidden, SetAccess = private)
        Owned
        Assigned % by variables' names, the values that keep alive what they point to
    end

    methods

        function p = Program(inputs, varargin)
            [inputs, options] = gantry.internal.programRequest(inputs, varargin);
            p.Device = gantry.Device();
            [handle, kernels, warnings] = gantry_mex('load', inputs, options);
            p.Owned = gantry.internal.own(handle);
            p.Assigned = containers.Map();
            p.Kernels = kernels;
            p.Log = warnings;
        end

        function k = kernel(p, name)
            % KERNEL  One of the program's kernels, as a gantry.CUDAKernel.
            if nargin < 2
                name = '';
            end
            k = gantry.CUDAKernel(p, '', name);
        end

        function f = deviceFunction(p, name)
            % DEVICEFUNCTION  A __device__ function that the option 'Functions' named, as an argument.
            f = gantry.Symbol(p, 'function', name);
        end

        function v = deviceVariable(p, name)
            % DEVICEVARIABLE  A __device__ or __constant__ variable, to read, to set, or to pass by value.
            v = gantry.Symbol(p, 'variable', name);
        end

        function disp(p)
            fprintf('  gantry.Program on %s, with the kernels:\n\n', p.Device.Id);
            fprintf('    %s\n', p.Kernels.Declaration);
        end

    end
end
