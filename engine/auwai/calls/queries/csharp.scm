[(invocation_expression) (object_creation_expression) (constructor_initializer)] @call
(base_list [(identifier) (generic_name) (qualified_name)] @base)
(argument [(identifier) (member_access_expression)] @passed)
(assignment_expression right: (identifier) @passed)

[(method_declaration) (constructor_declaration) (local_function_statement) (lambda_expression)
 (block) (for_statement) (foreach_statement)] @scope
(local_function_statement) @function
(method_declaration returns: (_) @returns body: (_))

(parameter type: (_)? @type name: (_) @parameter)
(class_declaration (parameter_list (parameter type: (_) @type name: (_) @field)))
(implicit_parameter) @parameter
(variable_declaration type: (_) @type (variable_declarator name: (_) @variable))
(variable_declaration type: (implicit_type) @type (variable_declarator name: (_) @variable . (_) @value))
(foreach_statement type: (_) @type left: (identifier) @parameter)
(declaration_expression type: (_) @type name: (_) @parameter)
(declaration_pattern type: (_) @type name: (_) @parameter)
(property_declaration type: (_) @type name: (_) @field)

(file_scoped_namespace_declaration name: (_) @package)
(using_directive) @imports
