(call_expression function: (identifier) @invoke)
(preproc_function_def value: (_) @unparsed)

(argument_list (identifier) @passed)
(initializer_list (identifier) @passed)
(initializer_pair value: (identifier) @passed)
(assignment_expression right: (identifier) @passed)
(pointer_expression operator: "&" argument: (identifier) @passed)

(function_definition) @scope
(parameter_declaration declarator: (identifier) @parameter)
(declaration declarator: (identifier) @parameter)
(init_declarator declarator: (identifier) @parameter)
(pointer_declarator declarator: (identifier) @parameter)
(array_declarator declarator: (identifier) @parameter)
