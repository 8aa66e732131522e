function options = readOptions(options, pairs, fix)
    % Sets fields from names and values. A field's default gives its kind: a list of texts, a logical, or a number.
    % `fix` is the advice where they do not pair up.
    names = fieldnames(options);
    if mod(numel(pairs), 2)
        error('gantry:argument', 'options come in pairs of a name and a value\n  fix: %s', fix);
    end
    for i = 1:2:numel(pairs)
        given = gantry.internal.asText(pairs{i}, 'an option''s name');
        if ~any(strcmpi(given, names))
            error('gantry:argument', 'there is no option ''%s''; there are %s', given, strjoin(names', ', '));
        end
        name = names{strcmpi(given, names)};
        value = pairs{i + 1};
        if iscell(options.(name))
            if ~(ischar(value) || iscellstr(value) || isa(value, 'string'))
                error('gantry:argument', 'the option %s takes text, or a cell array of text', name);
            end
            value = reshape(cellstr(value), 1, []);
            options.(name) = [options.(name), value(~cellfun('isempty', value))];
        elseif ~isscalar(value) || ~(isnumeric(value) || islogical(value))
            error('gantry:argument', 'the option %s takes one %s value', name, class(options.(name)));
        else
            options.(name) = cast(value, class(options.(name)));
        end
    end
end
