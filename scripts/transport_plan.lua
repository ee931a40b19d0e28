-- An entropic transport plan sharpens into the exact one as reg shrinks.
local o = em.params { n = 120 }
local z = em.linspace(0, 1, o.n)

local function bumps(...)
  local mass = em.zeros(o.n)
  for _, bump in ipairs { ... } do
    local center, width, height = table.unpack(bump)
    mass = mass + height * em.exp(-0.5 * ((z - center) / width) ^ 2)
  end
  return mass / mass:sum()
end

local a, b = bumps({ 0.25, 0.08, 1 }, { 0.65, 0.1, 0.6 }), bumps({ 0.45, 0.12, 0.6 }, { 0.8, 0.05, 1 })
local cost = em.transport.cost { x = z }
local exact = em.transport.solve { a = a, b = b, cost = cost }

local regs = em.geomspace(1, 1e-6, 13)
local columns = { reg = regs, cost = {}, excess = {}, bound = regs * math.log(o.n ^ 2), iterations = {}, method = {} }
for k = 1, #regs do
  local result = em.transport.solve { a = a, b = b, cost = cost, reg = regs[k] }
  columns.cost[k], columns.excess[k] = result.cost, result.cost - exact.cost
  columns.iterations[k], columns.method[k] = result.iterations, result.method
end
local rows = em.frame(columns, { "reg", "cost", "excess", "bound", "iterations", "method" })
print(("Squared distance between two measures on %d points of a line. The exact cost is %.6g."):format(o.n, exact.cost))
print "The excess is what the entropic plan costs above that; theory bounds it by reg ln(n^2).\n"
print(rows)
print(("\nThe bound holds for %d of the %d values of reg."):format(em.le(rows.excess, rows.bound):sum(), #rows))

local function plan_panel(reg)
  local plan = em.transport.solve { a = a, b = b, cost = cost, reg = reg }.plan
  return {
    { z = plan, x = z, y = z },
    title = reg > 0 and ("plan, reg = %g"):format(reg) or "exact plan", xlabel = "to", ylabel = "from", equal = true,
  }
end

em.plot {
  panels = {
    { { x = z, y = a, label = "from" }, { x = z, y = b, label = "to" }, title = "the measures", xlabel = "position",
      ylabel = "mass" },
    plan_panel(0.1), plan_panel(0.01), plan_panel(0.001), plan_panel(0),
    {
      { x = regs, y = em.max(rows.excess, 0), style = "linespoints", label = "measured" },
      { x = regs, y = rows.bound, style = "dashed", label = "reg ln(n²)" },
      title = "cost above the exact", xlabel = "reg", logx = true, logy = true, ylim = { 1e-8, 10 },
    },
  },
  columns = 3, file = "transport_plan.png",
}
print "Wrote transport_plan.png."
