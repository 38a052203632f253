-- What is too short for the results window.

local M = {}

---@param text string
function M.error(text)
  vim.notify('haloscope: ' .. text, vim.log.levels.ERROR)
end

---@param text string
function M.warn(text)
  vim.notify('haloscope: ' .. text, vim.log.levels.WARN)
end

return M
