registries: [registry.example.com/]
