local editor = require('support.editor')
local expect = require('support.expect')
local projects = require('support.projects')

local T = {}

T['shows every kernel, with boundaries and footprints'] = function()
  editor.write(projects.GTSCRIPT)
  editor.open('stencils.py')
  vim.cmd('Haloscope inspect')
  expect.equal(
    editor.float_with('smooth'),
    [[
smooth (line 5)
  name  access  type              below,above          footprint
  mask  none    float64[I, J]
  out   write   float64[I, J, K]  I 0,0  J 0,0  K 0,0  ◆
  é𐌰    read    float64[I, J, K]  I 1,2  J 0,1  K 0,0  · · · ■
                                                       ■ ◇ · ·

fill (line 10)
  name  access  type              below,above          footprint
  out   write   float64[I, J, K]  I 0,0  J 0,0  K 0,0  ◆
  gain  read    float64]]
  )
end

T['shows the shape and the temporaries of a routine, named in any case'] = function()
  editor.write(projects.FORTRAN)
  editor.open('physics/column_mod.F90')
  vim.cmd('Haloscope inspect COLUMN')
  expect.equal(
    editor.float_with('column'),
    [[
column (line 4)
  name  access      type                 below,above
  t     read_write  float64(nlon, nlev)  0,0  1,0
  nlev  read        int32
  nlon  read        int32
  temporaries: above]]
  )
end

T['marks a boundary that is not known'] = function()
  editor.write(projects.FORTRAN)
  editor.open('physics/column_mod.F90')
  editor.change('t(jl, jk - 1)', 't(jl * jl, jk - 1)')
  vim.cmd('Haloscope inspect')
  expect.contains(editor.float_with('column'), 'float64(nlon, nlev)  ?  1,0')
end

T['says what it could not resolve'] = function()
  editor.write(projects.GTSCRIPT)
  editor.open('stencils.py')
  editor.change('from helpers', 'from elsewhere')
  vim.cmd('Haloscope inspect fill')
  expect.contains(editor.float_with('fill'):match('not fully analyzed(.*)') or '', '`elsewhere`')
end

T['names the levels of a footprint, and does not draw a huge one'] = function()
  editor.write(projects.GTSCRIPT)
  editor.open('stencils.py')
  editor.change('[2, 1, 0]', '[-1, 0, -1]')
  vim.cmd('Haloscope inspect smooth')
  editor.float_with('■ ◇  at K-1, K')
  editor.press('q')
  editor.change('[-1, 0, -1]', '[500, 500, 0]')
  vim.cmd('Haloscope inspect smooth')
  editor.float_with('too wide to draw')
end

T['says when there is no such kernel'] = function()
  editor.write(projects.GTSCRIPT)
  editor.open('stencils.py')
  vim.cmd('Haloscope inspect Fill')
  expect.equal(editor.notification(), 'haloscope: this file has no kernel `Fill`')
  editor.open('helpers.py')
  vim.cmd('Haloscope inspect')
  expect.equal(editor.notification(), 'haloscope: this file has no kernel')
end

T['the window takes further commands, is replaced, and closes without a trace'] = function()
  editor.write(projects.GTSCRIPT)
  editor.open('stencils.py')
  local buffers = vim.api.nvim_list_bufs()
  vim.cmd('Haloscope inspect smooth')
  editor.float_with('smooth')
  expect.equal({ vim.bo.filetype, vim.bo.modifiable }, { 'haloscope', false })
  vim.cmd('Haloscope inspect fill')
  expect.equal(editor.float_with('fill'):find('smooth'), nil)
  expect.equal(#editor.floats(), 1)
  editor.press('<Esc>')
  expect.equal({ editor.floats(), vim.api.nvim_list_bufs(), vim.fn.expand('%:t') }, { {}, buffers, 'stencils.py' })
end

T['the window fits a small screen'] = function()
  editor.replace(vim.o, 'columns', 30)
  editor.replace(vim.o, 'lines', 10)
  editor.write(projects.GTSCRIPT)
  editor.open('stencils.py')
  vim.cmd('Haloscope inspect')
  editor.float_with('smooth')
  expect.equal({ vim.api.nvim_win_get_width(0), vim.api.nvim_win_get_height(0) }, { 26, 5 })
end

return T
