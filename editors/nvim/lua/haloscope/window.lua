-- The floating window that shows results. A new one replaces the last.

local M = {}

local NAMESPACE = vim.api.nvim_create_namespace('haloscope')

---@class haloscope.Window
---@field id integer
---@field buffer integer
---@field origin integer The window that it was opened from.
local Window = {}
Window.__index = Window

local latest ---@type haloscope.Window?

---@param lines string[]
---@return vim.api.keyset.win_config
local function centred(lines)
  -- The margins hold the border, and leave the command line in sight.
  local room = { width = vim.o.columns - 4, height = vim.o.lines - vim.o.cmdheight - 4 }
  local widths = vim.tbl_map(vim.api.nvim_strwidth, lines)
  local width = math.max(1, math.min(room.width, math.max(24, vim.fn.max(widths))))
  local rows = 0
  for _, own in ipairs(widths) do
    rows = rows + math.max(1, math.ceil(own / width))
  end
  local height = math.max(1, math.min(room.height, rows))
  local row, col = math.floor((room.height - height) / 2) + 1, math.floor((room.width - width) / 2) + 1
  return { relative = 'editor', width = width, height = height, row = row, col = col }
end

---@param page haloscope.Page
function Window:show(page)
  if not vim.api.nvim_win_is_valid(self.id) then
    return
  end
  vim.bo[self.buffer].modifiable = true
  vim.api.nvim_buf_set_lines(self.buffer, 0, -1, true, page.lines)
  vim.bo[self.buffer].modifiable = false
  vim.api.nvim_buf_clear_namespace(self.buffer, NAMESPACE, 0, -1)
  for number, group in pairs(page.highlights) do
    vim.api.nvim_buf_set_extmark(self.buffer, NAMESPACE, number - 1, 0, {
      end_col = #page.lines[number],
      hl_group = group,
    })
  end
  vim.api.nvim_win_set_config(self.id, centred(page.lines))
end

---@param callback fun()
function Window:on_close(callback)
  vim.api.nvim_create_autocmd('BufWipeout', { buffer = self.buffer, once = true, callback = callback })
end

function Window:close()
  if vim.api.nvim_buf_is_valid(self.buffer) then
    vim.api.nvim_buf_delete(self.buffer, { force = true })
  end
end

--- The current window, or from the results window the one that it was opened from.
---@return integer
function M.origin()
  local current = vim.api.nvim_get_current_win()
  if latest and latest.id == current and vim.api.nvim_win_is_valid(latest.origin) then
    return latest.origin
  end
  return current
end

---@param subcommand string
---@param page haloscope.Page
---@return haloscope.Window
function M.open(subcommand, page)
  local origin = M.origin()
  if latest then
    latest:close()
  end
  local buffer = vim.api.nvim_create_buf(false, true)
  local config = vim.tbl_extend('error', centred(page.lines), {
    style = 'minimal',
    title = (' haloscope %s '):format(subcommand),
    border = vim.o.winborder == '' and 'rounded' or nil,
  })
  local window = setmetatable({ id = vim.api.nvim_open_win(buffer, true, config), buffer = buffer }, Window)
  window.origin, latest = origin, window

  vim.wo[window.id][0].winfixbuf = true
  -- A wrapped line would tear a table apart, and a cut one would hide the end of a message.
  vim.wo[window.id][0].wrap = not page.is_tabular
  vim.wo[window.id][0].foldenable = false
  vim.bo[buffer].bufhidden = 'wipe'
  for _, key in ipairs({ 'q', '<Esc>' }) do
    vim.keymap.set('n', key, '<Cmd>close<CR>', { buffer = buffer, nowait = true, desc = 'Close the results' })
  end
  window:show(page)
  vim.bo[buffer].filetype = 'haloscope'
  return window
end

return M
