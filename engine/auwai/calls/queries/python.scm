(call) @call
(decorator [(identifier) (attribute)] @call)
(class_definition superclasses: (argument_list [(identifier) (attribute)] @base))
(class_definition superclasses: (argument_list (subscript value: (_) @base)))

(argument_list [(identifier) (attribute)] @passed)
(keyword_argument value: [(identifier) (attribute)] @passed)
(pair value: [(identifier) (attribute)] @passed)
(list [(identifier) (attribute)] @passed)
(return_statement [(identifier) (attribute)] @passed)

[(function_definition) (lambda) (list_comprehension) (set_comprehension)
 (dictionary_comprehension) (generator_expression)] @scope
(class_definition) @object
[(function_definition) (class_definition)] @function
(function_definition return_type: (_) @returns)

(parameters (identifier) @parameter)
(lambda_parameters (identifier) @parameter)
(default_parameter name: (identifier) @variable)
(typed_parameter . (identifier) @parameter type: (_) @type)
(typed_default_parameter name: (identifier) @variable type: (_) @type)
(list_splat_pattern (identifier) @variable)
(dictionary_splat_pattern (identifier) @variable)

(assignment left: (identifier) @variable type: (_)? @type right: (_)? @value)
(assignment
  left: (attribute object: (identifier) @_self attribute: (_) @field)
  type: (_)? @type right: (_)? @value
  (#eq? @_self "self"))
(named_expression name: (identifier) @variable value: (_) @value)
(as_pattern . (_) @like alias: (as_pattern_target (identifier) @variable))
(as_pattern_target (_ (identifier) @variable))
(for_statement left: (identifier) @variable)
(for_in_clause left: (identifier) @variable)
(pattern_list (identifier) @variable)
(tuple_pattern (identifier) @variable)

(import_statement name: (dotted_name . (identifier) @module @variable))
(import_statement name: (aliased_import name: (_) @module alias: (_) @variable))
(import_from_statement module_name: (_) @module name: (dotted_name) @member @variable)
(import_from_statement
  module_name: (_) @module name: (aliased_import name: (_) @member alias: (_) @variable))
(import_from_statement module_name: (_) @wildcard (wildcard_import))
