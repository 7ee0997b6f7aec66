[(call_expression) (constructor_delegation_call)] @call
(delegation_specifier [(user_type) @base (constructor_invocation (user_type) @base)])
(callable_reference) @passed

[(function_declaration) (secondary_constructor) (anonymous_function) (lambda_literal) (block)
 (for_statement) (catch_block)] @scope
(class_body) @object
[(function_declaration) (class_declaration)] @function
(function_declaration (function_value_parameters) . [(user_type) (nullable_type)] @returns)

(parameter . (identifier) @parameter . (_) @type)
(class_parameter (identifier) @field . [(user_type) (nullable_type) (function_type)] @type)
(variable_declaration . (identifier) @variable)
(variable_declaration . (identifier) @variable . (_) @type)
(property_declaration (variable_declaration . (identifier) @variable .) . (expression) @value)

(package_header (qualified_identifier) @package)
(import) @imports
