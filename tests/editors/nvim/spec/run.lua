local editor = require('support.editor')
local expect = require('support.expect')
local projects = require('support.projects')

local T = {}

---@param files? table<string, string> To replace those of the project.
---@return vim.lsp.Client
local function open_stencils(files)
  editor.write(projects.GTSCRIPT)
  editor.write(files or {})
  return editor.open('stencils.py')
end

---@param body string
---@return table<string, string>
local function stencil_with(body)
  local head = [[
from gt4py.cartesian.gtscript import PARALLEL, Field, computation, interval

def kernel(out: Field[float]):
    from __externals__ import VALUE
    with computation(PARALLEL), interval(...):
]]
  return { ['stencils.py'] = head .. body }
end

---@param client vim.lsp.Client
---@return integer? id
local function pending_command(client)
  return (
    vim.iter(pairs(client.requests)):find(function(_, request)
      return request.method == 'workspace/executeCommand'
    end)
  )
end

---@return vim.lsp.Client
local function start_endless_run()
  local client = open_stencils(stencil_with('        while out < 2.0:\n            out = out * VALUE\n'))
  vim.cmd('Haloscope run --executor interp -D VALUE=1.0')
  editor.float_with('Running kernel')
  return client
end

T['runs the kernel at the cursor, with its flags'] = function()
  open_stencils()
  editor.go_to('gain * level')
  vim.cmd('Haloscope run --executor interp --domain 4,3,2 --arg gain=1.5')
  local text = editor.float_with('fill on interp')
  expect.contains(text, 'domain  4 × 3 × 2\n')
  expect.contains(text, 'out: min 3, max 3, mean 3')
  expect.contains(text, 'ms median')
end

T['runs a named kernel, on the unsaved text of its helper'] = function()
  open_stencils()
  editor.open('helpers.py')
  editor.change('2.0', '7.0')
  editor.open('stencils.py')
  vim.cmd('Haloscope run fill')
  local text = editor.float_with('fill on ')
  expect.contains(text, '(default)')
  expect.contains(text, 'out: min 7, max 7, mean 7')
end

T['asks which kernel, outside any'] = function()
  open_stencils()
  local offered = editor.pick('smooth')
  vim.cmd('Haloscope run --executor interp')
  expect.contains(editor.float_with('smooth on interp'), 'random')
  expect.equal(offered, { 'smooth (line 5)', 'fill (line 10)' })
end

T['tells kernels of one name apart'] = function()
  open_stencils()
  editor.change('def smooth', 'def fill')
  editor.pick('line 10')
  vim.cmd('Haloscope run fill --executor interp')
  editor.float_with('out: min 2, max 2')
end

T['takes an array by a path from the current folder'] = function()
  open_stencils()
  vim.fn.mkdir('data')
  editor.haloscope('run', 'stencils.py', '--kernel=fill', '--executor=interp', '--domain=5,6,7', '--out=data')
  vim.fn.chdir('data')
  vim.cmd('Haloscope run fill --executor interp --arg out=out.npy')
  editor.float_with('5 × 6 × 7\n')
end

T['takes externals, and counts NaN'] = function()
  open_stencils(stencil_with('        out = sqrt(VALUE)\n'))
  editor.change('PARALLEL, Field', 'PARALLEL, sqrt, Field')
  vim.cmd('Haloscope run --executor interp --domain 2,2,2 -D VALUE=16.0')
  editor.float_with('out: min 4, max 4')
  vim.cmd('Haloscope run --executor interp --domain 2,2,2 --define VALUE=-1.0')
  editor.float_with('mean not finite, 8 NaN')
end

T['a code action shows its report in the window, and only there'] = function()
  open_stencils()
  editor.go_to('gain * level')
  editor.pick('on interp')
  editor.press('gra')
  editor.float_with('out: min 2, max 2')
  -- A second round trip, as the server's message can come after its answer.
  vim.cmd('Haloscope inspect fill')
  editor.float_with('fill (line 10)')
  expect.equal(vim.fn.execute('messages'):match('.*interp.*'), nil)
end

T['shows why a launch is refused'] = function()
  open_stencils()
  vim.cmd('Haloscope run fill --arg gian=1')
  local text = editor.float_with('fill did not run')
  expect.contains(text, 'error[unknown-argument]')
  expect.contains(text, 'stencils.py:10\n  help: ')
end

T['shows why a request failed'] = function()
  open_stencils()
  vim.cmd('Haloscope run fill --executor abacus')
  expect.contains(editor.float_with('fill did not run'), 'abacus')
end

T['shows comparisons'] = function()
  editor.write(projects.GTSCRIPT)
  local report = vim.json.decode(editor.haloscope('run', 'stencils.py', '--kernel=fill', '--verify', '--format=json'))
  local function page()
    local answer = require('haloscope.server').without_nulls(report)
    return table.concat(require('haloscope.render.run').answer({ verify = true }, answer).lines, '\n')
  end
  expect.contains(page(), 'matches  out against interp: largest error 0')
  report.comparisons[1].mismatches, report.comparisons[1].max_abs_error = 3, 0.5
  expect.contains(page(), 'differs  out against interp: 3 of 16384 values, largest error 0.5')
end

T['closing the window cancels the run'] = function()
  local client = start_endless_run()
  local id = assert(pending_command(client))
  editor.press('q')
  expect.equal(client.requests[id].type, 'cancel')
  vim.cmd('Haloscope run --executor interp -D VALUE=1e30')
  editor.float_with('kernel on interp')
end

T['says when the server stops during a run'] = function()
  start_endless_run():stop(true)
  editor.float_with('the server has stopped')
end

return T
