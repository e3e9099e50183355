load_from:
  - python_module:
      module_name: dedup_assets.definitions
      location_name: dedup_assets
