function [inputs, options] = programRequest(inputs, pairs)
    % What the MEX file takes for a program: paths as text and contents as bytes, and a struct of all options.
    options = struct('Functions', {{}}, 'Kernels', {{}}, 'Variables', {{}}, 'Prototypes', {{}}, 'IncludeDirs', {{}}, ...
                     'Defines', {{}}, 'CompilerOptions', {{}}, 'LineInfo', false, 'Cache', true);
    options = gantry.internal.readOptions(options, pairs, ['put several inputs in one cell array, and give ' ...
                                                           'CUDAKernel three arguments before its options']);
    % The folder comes last, so that a tmwtypes.h of the user's own is found first.
    options.IncludeDirs{end + 1} = fullfile(fileparts(fileparts(fileparts(mfilename('fullpath')))), 'include');
    if ~isempty(options.Prototypes)
        header = fileread(fullfile(options.IncludeDirs{end}, 'tmwtypes.h'));
        options.Prototypes = [{strjoin(regexp(header, '^typedef[^;]*;', 'match', 'lineanchors'))}, options.Prototypes];
    end

    if isa(inputs, 'string')
        inputs = cellstr(inputs);
    elseif ~iscell(inputs)
        inputs = {inputs};
    end
    for i = 1:numel(inputs)
        if ~isa(inputs{i}, 'uint8')
            inputs{i} = pathOrContents(gantry.internal.asText(inputs{i}, 'an input'));
        end
    end
end

function input = pathOrContents(text)
    if isempty(text)
        error('gantry:argument', 'an input is empty');
    elseif any(text == newline) || (any(text == '{') && any(text == '(') && ~isfile(text))
        input = gantry.internal.utf8(text);
    else
        input = gantry.internal.searchPath(text);
    end
end
