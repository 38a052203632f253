-- The file and the place that a subcommand is about.

local window = require('haloscope.window')

local M = {}

---@class haloscope.Source
---@field client vim.lsp.Client
---@field uri string
---@field cursor lsp.Position

--- In the results window, this is the file that it was opened from.
---@return haloscope.Source? source Nil where the server is not attached.
function M.current()
  local win = window.origin()
  local buffer = vim.api.nvim_win_get_buf(win)
  local client = vim.lsp.get_clients({ name = 'haloscope', bufnr = buffer })[1]
  if not client then
    return nil
  end
  local params = vim.lsp.util.make_position_params(win, client.offset_encoding)
  return { client = client, uri = params.textDocument.uri, cursor = params.position }
end

return M
