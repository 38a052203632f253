-- `:Haloscope inspect [KERNEL]`

local kernels = require('haloscope.kernels')
local message = require('haloscope.message')
local render = require('haloscope.render.kernels')
local window = require('haloscope.window')

local M = {}

---@param source haloscope.Source
---@param words string[]
function M.execute(source, words)
  if #words > 1 then
    return message.error('inspect takes at most one kernel')
  end
  kernels.find(source, words[1], function(found)
    window.open('inspect', render(found))
  end)
end

---@param source haloscope.Source
---@param words string[]
---@return string[]
function M.complete(source, words)
  return #words == 0 and kernels.names_now(source) or {}
end

return M
