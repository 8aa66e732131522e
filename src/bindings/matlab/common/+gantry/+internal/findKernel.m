function found = findKernel(inputs, types, name, options)
    % Loads the kernel that CUDAKernel's arguments name. Gives the MEX file's description of it, with its Program
    % and its Owned handle.
    if isa(inputs, 'gantry.Program')
        if ~isempty(types) || ~isempty(options)
            error('gantry:argument', 'a loaded program takes no prototype and no options; give them to gantry.Program');
        end
        found = byName(@(~) inputs, name);
        requireTypes(found, '');
        return
    end

    open = @(kernel, varargin) gantry.Program(inputs, options{:}, 'Kernels', kernel, varargin{:});
    source = sourceFile(types);
    [found, name] = byName(open, name);
    cause = '';
    if strcmp(types, found.Name) && isempty(source)
        error('gantry:argument', ['the second argument is a .cu file or a prototype, not the kernel''s name\n' ...
                                  '  fix: give the name third, as in CUDAKernel(file, '''', ''%s'')'], types);
    elseif isempty(source) && ~isempty(types)
        found = describe(open(name, 'Prototypes', types), name);
    elseif ~isempty(source) && found.Vague
        % Reading the declaration needs no compiler, so that comes first. Macros and headers do need one.
        [declaration, definitions] = gantry.internal.readDeclaration(source, found.Name);
        try
            found = describe(open(name, 'Prototypes', prototypeOf(declaration, definitions)), name);
        catch problem
            cause = problem.message;
        end
        if found.Ambiguous
            try
                declaration = compiledDeclaration(source, found.EntryPoint, options);
                found = describe(open(name, 'Prototypes', prototypeOf(declaration, definitions)), name);
            catch problem
                cause = problem.message;
            end
        end
    end
    requireTypes(found, cause);
end

function file = sourceFile(types)
    % The file that the second argument names, or '' if that is a prototype.
    file = '';
    if ~isempty(types)
        file = gantry.internal.searchPath(types);
    end
    if ~isfile(file) && ~isempty(regexp(types, '\.\w+$', 'once'))
        error('gantry:io', 'there is no file %s', types);
    elseif ~isfile(file)
        file = '';
    end
end

function found = describe(program, name)
    [handle, found] = gantry_mex('kernel', program.Owned.handle, name);
    found.Owned = gantry.internal.own(handle);
    found.Program = program;
end

function [found, name] = byName(open, name)
    % The name is tried as it is, and then as a part of an entry point.
    try
        found = describe(open(name), name);
        return
    catch miss
        if ~strcmp(miss.identifier, 'gantry:notFound')
            rethrow(miss);
        elseif isempty(name)
            error(miss.identifier, '%s', strrep(miss.message, 'that you want', 'that you want as the third argument'));
        end
    end
    program = open('');
    kernels = program.Kernels;
    kernels = kernels(~cellfun('isempty', strfind({kernels.EntryPoint}, name)));
    if isempty(kernels)
        rethrow(miss);
    elseif numel(kernels) > 1
        pairs = [{kernels.EntryPoint}; {kernels.Declaration}];
        error('gantry:notFound', '''%s'' matches %d entry points:%s\n  fix: give more of the name', ...
              name, numel(kernels), sprintf('\n    %s, which is %s', pairs{:}));
    end
    name = kernels.EntryPoint;
    found = describe(program, name);
end

function parameters = compiledDeclaration(source, entryPoint, options)
    [inputs, options] = gantry.internal.programRequest(source, options);
    [options.Functions, options.Kernels, options.Variables, options.Prototypes] = deal({});
    kernels = gantry_mex('inspect', inputs, options);
    kernel = kernels(strcmp({kernels.EntryPoint}, entryPoint));
    if isempty(kernel)
        error('gantry:notFound', '%s does not define %s', source, entryPoint);
    end
    parameters = kernel.Declaration(numel(kernel.Name) + 1:end);
end

function prototype = prototypeOf(parameters, definitions)
    % A list of parameters, after the definitions of the types that it uses.
    if isempty(parameters)
        error('gantry:notFound', 'the file does not declare it plainly');
    end
    prototype = parameters;
    for i = numel(definitions):-1:1
        if any(ismember(definitions(i).Names, regexp(prototype, '\w+', 'match')))
            prototype = [definitions(i).Text, ' ', prototype];
        end
    end
end

function requireTypes(found, cause)
    if ~found.Ambiguous
        return
    end
    if ~isempty(cause)
        cause = sprintf(', and its .cu file did not tell: %s', cause);
    end
    error('gantry:argument', ['the PTX of %s does not say which parameters are pointers, nor to what%s\n' ...
                              '  fix: give its prototype, as in ''const float *, double *, int'''], ...
          found.Declaration, cause);
end
