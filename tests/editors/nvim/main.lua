-- Runs the specs that the arguments name, or all. A spec returns its tests by name.

local editor = require('support.editor')

local folder = vim.fs.abspath('tests/editors/nvim/spec')
local specs = { unpack(arg) }
if #specs == 0 then
  for file in vim.fs.dir(folder) do
    specs[#specs + 1] = vim.fn.fnamemodify(file, ':r')
  end
end

local passed, failed = 0, 0
for _, spec in ipairs(specs) do
  for name, test in vim.spairs(dofile(('%s/%s.lua'):format(folder, spec))) do
    local is_ok, failure = xpcall(editor.isolated, debug.traceback, test)
    if is_ok then
      passed = passed + 1
    else
      failed = failed + 1
      io.stdout:write(('FAILED %s: %s\n%s\n\n'):format(spec, name, failure))
    end
  end
end

local version = vim.version()
io.stdout:write(
  ('Neovim %d.%d.%d: %d passed, %d failed\n'):format(version.major, version.minor, version.patch, passed, failed)
)
vim.cmd(failed == 0 and passed > 0 and 'quitall!' or 'cquit')
