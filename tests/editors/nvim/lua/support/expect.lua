local M = {}

-- Only a failing test waits this long, so it can allow for a loaded machine.
local DEADLINE_MS = 60000

---@param actual any
---@param expected any
function M.equal(actual, expected)
  if not vim.deep_equal(actual, expected) then
    error(('expected %s\ngot %s'):format(vim.inspect(expected), vim.inspect(actual)), 2)
  end
end

---@param text string
---@param part string
function M.contains(text, part)
  if not text:find(part, 1, true) then
    error(('expected %q in:\n%s'):format(part, text), 2)
  end
end

---@generic T
---@param what string
---@param probe fun(): T?
---@return T value The first that is neither nil nor false.
function M.eventually(what, probe)
  local value
  vim.wait(DEADLINE_MS, function()
    value = value or probe()
    return value and true or false
  end, 20)
  return value or error(('waited in vain for %s; the messages are:\n%s'):format(what, vim.fn.execute('messages')), 2)
end

return M
