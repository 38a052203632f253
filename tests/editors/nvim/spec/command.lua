-- The words of `:Haloscope`, and their completion.

local editor = require('support.editor')
local expect = require('support.expect')
local projects = require('support.projects')

local T = {}

T['completes subcommands, with or without a server'] = function()
  editor.expect_completion('Haloscope ', { 'inspect', 'run', 'stack' })
  editor.expect_completion('nohlsearch | silent Halo r', { 'run' })
  editor.expect_completion('Haloscope run ', {})
end

T['completes kernels'] = function()
  editor.write(projects.GTSCRIPT)
  editor.open('stencils.py')
  editor.expect_completion('Haloscope inspect ', { 'smooth', 'fill' })
  editor.expect_completion('Haloscope run --domain 1,1,1 f', { 'fill' })
  editor.expect_completion('Haloscope inspect fill ', {})
  editor.expect_completion('Haloscope stack ', {})
  editor.expect_completion('Haloscope walk ', {})
end

T['completes drivers'] = function()
  editor.write(projects.FORTRAN)
  editor.open('dynamics/driver_mod.F90')
  editor.expect_completion('Haloscope stack ', { 'driver' })
end

T['completes flags and their values'] = function()
  editor.write(projects.GTSCRIPT)
  editor.open('stencils.py')
  editor.expect_completion('Haloscope run fill ', { '--arg', '--define', '--domain', '--executor', '--verify', '-D' })
  editor.expect_completion('Haloscope run --d', { '--define', '--domain' })
  editor.expect_completion('Haloscope run --domain ', {})
  editor.expect_completion('Haloscope run --executor i', { 'interp' })
  editor.expect_completion('Haloscope run fill --arg ', { 'gain=', 'out=' })
  editor.expect_completion('Haloscope run --arg ', { 'gain=', 'mask=', 'out=', 'é𐌰=' })
  editor.go_to('gain * level')
  editor.expect_completion('Haloscope run --arg ', { 'gain=', 'out=' })
end

T['explains bad usage'] = function()
  editor.write(projects.GTSCRIPT)
  editor.open('stencils.py')
  for words, problem in pairs({
    ['walk'] = '`walk` is not one of inspect, run, stack',
    ['inspect a b'] = 'inspect takes at most one kernel',
    ['stack a b'] = 'stack takes at most one driver',
    ['run a b'] = 'run takes one kernel, and `b` is a second',
    ['run --fast'] = '`--fast` is not one of --arg, --define, --domain, --executor, --verify, -D',
    ['run --domain 1,2'] = '--domain takes I,J,K',
    ['run --arg gain'] = '--arg takes NAME=VALUE',
    ['run --executor'] = '--executor takes a name',
  }) do
    vim.cmd('Haloscope ' .. words)
    expect.equal(editor.notification(), 'haloscope: ' .. problem)
  end
end

T['points to the health check where no server is attached'] = function()
  vim.cmd('Haloscope inspect')
  expect.contains(editor.notification(), ':checkhealth haloscope')
end

return T
