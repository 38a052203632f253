local editor = require('support.editor')
local expect = require('support.expect')
local projects = require('support.projects')

local T = {}

local DRIVER, COLUMN, MODULE = 'dynamics/driver_mod.F90', 'physics/column_mod.F90', 'dynamics/stack_mod.F90'

---@param path string
---@return string
local function on_disk(path)
  -- Neovim ends a file that it creates with an empty line.
  return (table.concat(vim.fn.readfile(path), '\n'):gsub('\n$', ''))
end

--- Saves, and compares with what `haloscope stack` makes of the same project.
local function expect_transformed()
  vim.cmd('silent wall')
  local project, reference = vim.fn.getcwd(), vim.fn.tempname()
  for path, text in pairs(projects.FORTRAN) do
    editor.write({ [reference .. '/' .. path] = text })
  end
  editor.haloscope('stack', reference, '--driver', 'driver', '--write')
  for _, path in ipairs({ DRIVER, COLUMN, MODULE }) do
    expect.equal(on_disk(project .. '/' .. path), on_disk(reference .. '/' .. path))
  end
  expect.contains(on_disk(COLUMN):lower(), 'pointer(ip_above_, above)')
end

local function expect_untouched()
  expect.equal(vim.fn.filereadable(MODULE), 0)
  expect.equal(editor.text(vim.fn.bufnr(DRIVER)) .. '\n', projects.FORTRAN[DRIVER])
end

--- Lets a test step in when the action's edit arrives, whether the server resolves it lazily or not.
---@param client vim.lsp.Client
---@param on_edit fun(action: lsp.CodeAction)
local function intercept_edit(client, on_edit)
  local request = client.request
  editor.replace(client, 'request', function(self, method, params, handler, buffer)
    return request(self, method, params, function(err, answer, context)
      local action = method == 'textDocument/codeAction' and answer[1] or answer
      if type(action) == 'table' and action.edit then
        on_edit(action)
      end
      handler(err, answer, context)
    end, buffer)
  end)
end

T['transforms the call tree of a named driver, in buffers'] = function()
  editor.write(projects.FORTRAN)
  editor.open(DRIVER)
  vim.cmd('Haloscope stack driver')
  local text = editor.float_with(':wall')
  for _, line in ipairs({ 'created  ' .. MODULE, 'changed  ' .. DRIVER, 'changed  ' .. COLUMN }) do
    expect.contains(text, line)
  end
  expect.equal(on_disk(COLUMN) .. '\n', projects.FORTRAN[COLUMN])
  expect.equal(#vim.fn.getbufinfo({ buflisted = 1, bufmodified = 1 }), 3)
  expect_transformed()

  vim.cmd('Haloscope stack driver')
  expect.equal(editor.notification(), 'haloscope: nothing to move under `driver`')
end

T['transforms from a call under the cursor'] = function()
  editor.write(projects.FORTRAN)
  editor.open(DRIVER)
  editor.go_to('call column')
  vim.cmd('Haloscope stack')
  editor.float_with(':wall')
  expect_transformed()
end

T['is a code action too'] = function()
  editor.write(projects.FORTRAN)
  editor.open(DRIVER)
  editor.go_to('subroutine driver')
  editor.pick('to a stack')
  editor.press('gra')
  expect.eventually('the edit', function()
    return editor.text():lower():find('ystack')
  end)
  expect_transformed()
end

T['the code action gives the reason for a refusal'] = function()
  editor.write(projects.FORTRAN)
  editor.write({ ['stack_mod.F90'] = 'module stack_mod\n  integer :: depth\nend module stack_mod\n' })
  editor.open(DRIVER)
  editor.go_to('subroutine driver')
  editor.pick('to a stack')
  editor.press('gra')
  expect.contains(editor.notification(), 'stack_mod')
  expect_untouched()
end

T['asks which driver, on an array that has several'] = function()
  editor.write(projects.FORTRAN)
  editor.write({ ['dynamics/second_mod.F90'] = (projects.FORTRAN[DRIVER]:gsub('driver', 'second')) })
  editor.open(COLUMN)
  editor.go_to('above(nlon')
  local offered = editor.pick('`second`')
  vim.cmd('Haloscope stack')
  editor.float_with('under `second`')
  expect.equal(#offered, 2)
end

T['says when there is nothing at the cursor'] = function()
  editor.write(projects.FORTRAN)
  editor.open(DRIVER)
  vim.cmd('Haloscope stack')
  expect.contains(editor.notification(), 'nothing to move here')
  expect_untouched()
end

T["shows the server's reason for a refusal"] = function()
  editor.write(projects.FORTRAN)
  editor.write({ ['stack_mod.F90'] = 'module stack_mod\n  integer :: depth\nend module stack_mod\n' })
  editor.open(DRIVER)
  vim.cmd('Haloscope stack driver')
  expect.contains(editor.float_with('Nothing was changed'), 'stack_mod')
  expect_untouched()
end

T['changes nothing if one buffer cannot be changed'] = function()
  editor.write(projects.FORTRAN)
  editor.open(COLUMN)
  vim.bo.modifiable = false
  editor.open(DRIVER)
  vim.cmd('Haloscope stack driver')
  editor.float_with(COLUMN .. " is not 'modifiable'")
  expect_untouched()
end

T['changes nothing if the user typed meanwhile'] = function()
  editor.write(projects.FORTRAN)
  editor.open(COLUMN)
  local column = vim.api.nvim_get_current_buf()
  intercept_edit(editor.open(DRIVER), function()
    vim.api.nvim_buf_set_lines(column, 0, 0, true, { '! typed' })
  end)
  vim.cmd('Haloscope stack driver')
  editor.float_with(COLUMN .. ' has changed since')
  expect_untouched()
end

T['changes nothing if the server has not seen a buffer'] = function()
  editor.write(projects.FORTRAN)
  vim.cmd('noautocmd edit ' .. COLUMN)
  editor.change('implicit none', 'implicit none ! typed')
  editor.open(DRIVER)
  vim.cmd('Haloscope stack driver')
  editor.float_with(COLUMN .. ' has unsaved changes')
  expect_untouched()
end

return T
