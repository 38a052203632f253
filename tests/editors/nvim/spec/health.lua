local editor = require('support.editor')
local expect = require('support.expect')
local projects = require('support.projects')

local T = {}

---@return string
local function report()
  vim.cmd('checkhealth haloscope')
  expect.eventually('the report', function()
    return editor.text():find('Language server')
  end)
  return editor.text()
end

T['reports the program, the executors and the running server'] = function()
  editor.write(projects.GTSCRIPT)
  editor.open('stencils.py')
  local text = report()
  expect.contains(text, 'OK ' .. vim.trim(editor.haloscope('--version')))
  expect.contains(text, 'OK interp: ')
  expect.contains(text, 'OK running in ' .. vim.fn.getcwd())
  expect.equal({ text:find('ERROR'), (text:find('WARNING')) }, {})
end

T['gives the remedy for a missing program'] = function()
  editor.replace(vim.env, 'PATH', vim.fn.getcwd())
  local text = report()
  expect.contains(text, 'ERROR `haloscope` was not found')
  expect.contains(text, 'put it on PATH')
end

T['quotes a program that fails'] = function()
  editor.write({ haloscope = '#!/bin/sh\necho "libc is too old" >&2\nexit 3\n' })
  vim.fn.setfperm('haloscope', 'rwx------')
  editor.replace(vim.env, 'PATH', vim.fn.getcwd())
  local text = report()
  expect.contains(text, 'ended with status 3')
  expect.contains(text, 'libc is too old')
end

T['says how to enable the server'] = function()
  vim.lsp.enable('haloscope', false)
  local text = report()
  vim.lsp.enable('haloscope')
  expect.contains(text, "Add vim.lsp.enable('haloscope')")
end

return T
