classdef Symbol < handle
    % SYMBOL  A program's device function or variable, from deviceFunction or deviceVariable.
    %
    %   As a kernel's argument, a function passes its address and a variable
    %   its value.
    %
    %   See also gantry.Program.

    properties (SetAccess = private)
        Name
        Kind
    end

    properties (Access = private)
        Owned
        Assigned
    end

    methods

        function s = Symbol(program, kind, name)
            s.Name = gantry.internal.asText(name, 'a name');
            s.Kind = validatestring(kind, {'function', 'variable'});
            s.Owned = gantry.internal.own(gantry_mex(s.Kind, program.Owned.handle, s.Name));
            if strcmp(s.Kind, 'variable')
                s.Assigned = program.Assigned;
            end
        end

        function x = gather(s)
            % GATHER  A variable's numbers as a row, or its bytes where they are not of one known type.
            x = gantry_mex('read', s.Owned.handle);
        end

        function overwrite(s, value)
            % OVERWRITE  Sets all of a variable, converting the value as feval does.
            %   The program keeps a device array that the variable then points to.
            unwrapped = gantry.internal.unwrap({value}, false);
            gantry_mex('write', s.Owned.handle, unwrapped{1});
            % Numbers point to nothing, and to keep a variable would make a cycle, which Octave never frees.
            mayPoint = (isstruct(unwrapped{1}) || iscell(unwrapped{1})) && ~isa(value, 'gantry.Symbol');
            assigned = s.Assigned;
            if mayPoint
                assigned(s.Name) = {value};
            elseif isKey(assigned, s.Name)
                remove(assigned, s.Name);
            end
        end

        function disp(s)
            fprintf('  the device %s %s\n', s.Kind, s.Name);
        end

    end

    methods (Hidden)

        function handle = gantryHandle(s)
            handle = s.Owned.handle;
        end

    end
end
