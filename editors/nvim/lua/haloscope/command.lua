-- `:Haloscope`, which hands its words to a subcommand.

local message = require('haloscope.message')
local sources = require('haloscope.source')

local M = {}

---@class haloscope.Subcommand
---@field execute fun(source: haloscope.Source, words: string[])
---@field complete fun(source: haloscope.Source, words: string[], lead: string): string[] `words` come before `lead`.

---@type table<string, haloscope.Subcommand>
local SUBCOMMANDS = {
  inspect = require('haloscope.inspect'),
  run = require('haloscope.run'),
  stack = require('haloscope.stack'),
}

local NAMES = vim.fn.sort(vim.tbl_keys(SUBCOMMANDS))

---@param words string[]
function M.execute(words)
  local subcommand = SUBCOMMANDS[words[1]]
  if not subcommand then
    return message.error(('`%s` is not one of %s'):format(words[1], table.concat(NAMES, ', ')))
  end
  local source = sources.current()
  if not source then
    return message.error('not attached to this buffer; see :checkhealth haloscope')
  end
  subcommand.execute(source, vim.list_slice(words, 2))
end

---@param lead string The word being typed.
---@param line string The command line, up to the cursor.
---@return string[]
function M.complete(lead, line)
  -- Modifiers and other commands can come first, and the name can be abbreviated.
  local typed = line:sub(1, #line - #lead):match('[^|]*$'):match('%f[%w]H%a*%s+(.*)') or ''
  local words = vim.split(typed, '%s+', { trimempty = true })
  local candidates = NAMES
  if #words > 0 then
    local subcommand, source = SUBCOMMANDS[words[1]], sources.current()
    candidates = subcommand and source and subcommand.complete(source, vim.list_slice(words, 2), lead) or {}
  end
  local seen = {}
  return vim.tbl_filter(function(candidate)
    local is_new = not seen[candidate]
    seen[candidate] = true
    return is_new and vim.startswith(candidate, lead)
  end, candidates)
end

return M
