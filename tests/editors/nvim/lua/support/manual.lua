-- The examples of the manual, as they stand in it.

local M = {}

M.REPOSITORY = vim.fn.fnamemodify(vim.api.nvim_get_runtime_file('lsp/haloscope.lua', false)[1], ':h:h:h:h')

---@param path string
---@return string
local function read(path)
  return table.concat(vim.fn.readfile(vim.fs.joinpath(M.REPOSITORY, path)), '\n')
end

M.HELP = read('editors/nvim/doc/haloscope.txt')

--- The help's examples in that language. It fails on one in a language that no test runs.
---@param wanted 'lua'|'vim'
---@return string[]
function M.help_examples(wanted)
  local examples = {}
  for language, example in M.HELP:gmatch('%s>(%w*)\n(.-)\n%f[%S]') do
    assert(language == 'lua' or language == 'vim', 'nothing runs this example:\n' .. example)
    examples[#examples + 1] = language == wanted and example or nil
  end
  assert(#examples > 0)
  return examples
end

--- The Lua in editors/README.md that has this text.
---@param part string
---@return string
function M.setup_with(part)
  for example in read('editors/README.md'):gmatch('```lua\n(.-)```') do
    if example:find(part, 1, true) then
      return example
    end
  end
  error('no example has ' .. part)
end

return M
