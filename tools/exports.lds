{
  global: kr_*;
  local: *;
};
