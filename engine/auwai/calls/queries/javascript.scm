(class_heritage (_) @base)
(formal_parameters (identifier) @parameter)
(field_definition property: (_) @field value: (_) @value)
