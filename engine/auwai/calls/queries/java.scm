[(method_invocation) (object_creation_expression) (explicit_constructor_invocation)] @call
(superclass (_) @base)
(type_list (_) @base)
(method_reference) @passed

[(method_declaration) (constructor_declaration) (lambda_expression) (block) (for_statement)
 (enhanced_for_statement) (catch_clause) (try_with_resources_statement)] @scope
(class_body) @object
[(method_declaration) (class_declaration)] @function
(method_declaration type: (_) @returns body: (_))

(formal_parameter type: (_) @type name: (_) @parameter)
(spread_parameter (variable_declarator name: (_) @parameter))
(catch_formal_parameter (catch_type) @type name: (_) @parameter)
(lambda_expression parameters: [(identifier) @parameter (inferred_parameters (_) @parameter)])
(local_variable_declaration type: (_) @type declarator: (_ name: (_) @parameter value: (_)? @value))
(enhanced_for_statement type: (_) @type name: (_) @parameter)
(resource type: (_) @type name: (_) @parameter value: (_) @value)
(instanceof_expression right: (_) @type name: (_) @parameter)
(field_declaration type: (_) @type declarator: (_ name: (_) @variable))
(record_declaration parameters: (_ (formal_parameter type: (_) @type name: (_) @field)))

(package_declaration [(identifier) (scoped_identifier)] @package)
(import_declaration) @imports
