-- What a user does in the editor, and sees there.

local expect = require('support.expect')

local M = {}

local notifications = {} ---@type string[]
local undo_steps = {} ---@type fun()[]

--- Replaces a value until the test ends.
---@param owner table
---@param key string
---@param value any
function M.replace(owner, key, value)
  local original = owner[key]
  owner[key] = value
  table.insert(undo_steps, 1, function()
    owner[key] = original
  end)
end

--- Runs a test in a fresh folder, with no buffer or server left from the last.
---@param test fun()
function M.isolated(test)
  for _, step in ipairs(undo_steps) do
    step()
  end
  notifications, undo_steps = {}, {}
  vim.cmd('silent! fclose!')
  vim.cmd('silent tabonly! | silent only! | silent %bwipeout!')
  expect.eventually('the servers to stop', function()
    local clients = vim.lsp.get_clients({ _uninitialized = true })
    for _, client in ipairs(clients) do
      client:stop(true)
    end
    return #clients == 0
  end)

  local folder = vim.fn.tempname() .. ' modèle'
  vim.fn.mkdir(folder)
  vim.fn.chdir(folder)
  vim.cmd('messages clear')
  vim.v.errmsg = ''
  M.replace(vim, 'notify', function(text)
    notifications[#notifications + 1] = text
    print(text)
  end)
  test()
  -- An error in a callback only prints.
  expect.equal(vim.fn.execute('messages'):match('.*stack traceback.*'), nil)
end

---@param files table<string, string> Texts by path.
function M.write(files)
  for path, text in pairs(files) do
    vim.fn.mkdir(vim.fs.dirname(path), 'p')
    vim.fn.writefile(vim.split(text, '\n'), path, 'b')
  end
end

---@param path string
---@return vim.lsp.Client
function M.open(path)
  vim.cmd.edit(vim.fn.fnameescape(path))
  return expect.eventually('the server to attach', function()
    return vim.lsp.get_clients({ name = 'haloscope', bufnr = 0 })[1]
  end)
end

--- Puts the cursor on the first occurrence.
---@param text string
function M.go_to(text)
  vim.fn.cursor(1, 1)
  assert(vim.fn.search('\\V\\C' .. text, 'c') > 0, text .. ' is not in the buffer')
end

--- Edits the first occurrence, and does not save.
---@param old string
---@param new string
function M.change(old, new)
  M.go_to(old)
  local row, column = unpack(vim.api.nvim_win_get_cursor(0))
  vim.api.nvim_buf_set_text(0, row - 1, column, row - 1, column + #old, { new })
end

---@param keys string
function M.press(keys)
  vim.api.nvim_feedkeys(vim.keycode(keys), 'mtx', false)
end

---@param buffer? integer
---@return string
function M.text(buffer)
  return table.concat(vim.api.nvim_buf_get_lines(buffer or 0, 0, -1, true), '\n')
end

---@return integer[]
function M.floats()
  return vim.tbl_filter(function(win)
    return vim.api.nvim_win_get_config(win).relative ~= ''
  end, vim.api.nvim_list_wins())
end

--- Waits for a floating window that has this text.
---@param part string
---@return string text All of it.
function M.float_with(part)
  local seen = 'none'
  local is_found, failure = pcall(expect.eventually, 'a window with ' .. part, function()
    local win = M.floats()[1]
    seen = win and M.text(vim.api.nvim_win_get_buf(win)) or seen
    return win and seen:find(part, 1, true)
  end)
  assert(is_found, ('%s\nthe last window was:\n%s'):format(failure, seen))
  return seen
end

--- Waits for the oldest notification that no call has returned yet.
---@return string
function M.notification()
  return expect.eventually('a notification', function()
    return table.remove(notifications, 1)
  end)
end

---@param code string
---@return vim.Diagnostic?
function M.diagnostic(code)
  return vim.iter(vim.diagnostic.get(0)):find(function(diagnostic)
    return diagnostic.code == code
  end)
end

--- Answers the menus that follow with the entry that has this text.
---@param part string
---@return string[] offered Filled as they open.
function M.pick(part)
  local offered = {}
  M.replace(vim.ui, 'select', function(items, options, on_choice)
    local labels = vim.tbl_map(options.format_item, items)
    vim.list_extend(offered, labels)
    for index, label in ipairs(labels) do
      if label:find(part, 1, true) then
        return on_choice(items[index], index)
      end
    end
    error(('%s is not in the menu %s'):format(part, vim.inspect(labels)))
  end)
  return offered
end

--- Completion gives up on a slow server, so this tries again as a user would.
---@param line string
---@param expected string[]
function M.expect_completion(line, expected)
  local offered
  pcall(expect.eventually, 'completions', function()
    offered = vim.fn.getcompletion(line, 'cmdline')
    return vim.deep_equal(offered, expected)
  end)
  expect.equal(offered, expected)
end

--- Runs the binary, and expects success.
---@param ... string
---@return string output
function M.haloscope(...)
  local result = vim.system({ 'haloscope', ... }, { text = true }):wait()
  assert(result.code == 0, result.stderr)
  return result.stdout or ''
end

return M
