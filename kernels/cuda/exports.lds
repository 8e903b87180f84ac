{
  global: kr_plugin_backend;
  local: *;
};
