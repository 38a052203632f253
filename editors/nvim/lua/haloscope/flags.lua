-- The words of `:Haloscope run`, which are spelt as those of `haloscope run`.

local M = {}

---@class haloscope.Flag
---@field takes? string The form of its value, if it has one.
---@field apply fun(launch: haloscope.Launch, value: string): boolean False for a value of another form.

---@param key 'args'|'externals'
---@param convert? fun(value: string): string
---@return haloscope.Flag
local function assignment(key, convert)
  return {
    takes = 'NAME=VALUE',
    apply = function(launch, text)
      local name, value = text:match('^([^=]+)=(.+)$')
      if name then
        launch[key] = launch[key] or {}
        launch[key][name] = convert and convert(value) or value
      end
      return name ~= nil
    end,
  }
end

--- The server does not follow `:cd`, and does not expand `~`.
---@param value string
---@return string
local function with_full_path(value)
  return vim.endswith(value, '.npy') and vim.fn.fnamemodify(value, ':p') or value
end

---@type table<string, haloscope.Flag>
local FLAGS = {
  ['--arg'] = assignment('args', with_full_path),
  ['--define'] = assignment('externals'),
  ['-D'] = assignment('externals'),
  ['--domain'] = {
    takes = 'I,J,K',
    apply = function(launch, text)
      launch.domain = vim.tbl_map(tonumber, { text:match('^(%d+),(%d+),(%d+)$') })
      return #launch.domain == 3
    end,
  },
  ['--executor'] = {
    takes = 'a name',
    apply = function(launch, name)
      launch.executor = name
      return true
    end,
  },
  ['--verify'] = {
    apply = function(launch)
      launch.verify = true
      return true
    end,
  },
}

---@type string[]
M.NAMES = vim.fn.sort(vim.tbl_keys(FLAGS))

---@param word? string
---@return boolean
function M.takes_value(word)
  return FLAGS[word] ~= nil and FLAGS[word].takes ~= nil
end

---@param words string[]
---@return haloscope.Launch launch What was understood.
---@return string? problem
function M.parse(words)
  local launch = {} ---@type haloscope.Launch
  local rest = vim.iter(words)
  for word in rest do
    local flag = FLAGS[word]
    if flag then
      local value = not flag.takes and '' or rest:next()
      if not (value and flag.apply(launch, value)) then
        return launch, ('%s takes %s'):format(word, flag.takes)
      end
    elseif vim.startswith(word, '-') then
      return launch, ('`%s` is not one of %s'):format(word, table.concat(M.NAMES, ', '))
    elseif launch.kernel then
      return launch, ('run takes one kernel, and `%s` is a second'):format(word)
    else
      launch.kernel = word
    end
  end
  return launch
end

return M
