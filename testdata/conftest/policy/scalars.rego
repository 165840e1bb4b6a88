package team.scalars

warn := [sprintf("%v", [input.data])] if input.kind == "ConfigMap"
