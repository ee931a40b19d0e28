-- The figure of a growth check.
local check = require "ermine.checks.check"
local drawable = require "ermine.plot.drawable"
local errors = require "ermine.errors"
local schema = require "ermine.schema"

---@param self table
---@return table
local function panel(self)
  if not self.profile or #self.profile == 0 then
    errors.fail "only a check of growth that found some has a profile to draw"
  end
  local distance, found = self.profile.distance, self.witness
  local ends = schema.em.array { distance:min(), math.max(distance:max(), found.distance) }
  local plot = {
    { x = distance, y = self.profile.excess, style = "linespoints", label = "least excess found" },
    xlabel = "distance r from the solutions", ylabel = "excess", logx = true, logy = true,
  }
  local function add_power(mu, style, prefix)
    plot[#plot + 1] = mu and mu > 0 and { x = ends, y = mu * ends ^ self.gamma, style = style,
      label = ("%s%.3g r^%.3g"):format(prefix, mu, self.gamma) } or nil
  end
  add_power(self.mu, "dashed", "")
  add_power(self.claim, "dotted", "claimed: ")
  plot[#plot + 1] = self.mu > 0 and { x = { found.distance }, y = { found.excess }, style = "points", width = 1.6,
    color = "black", label = "witness" } or nil
  return plot
end

drawable(check.class, {
  summary = "Draws the growth profile on log axes, with the power law, any claim and the witness.",
  example = "local check = em.check.growth{problem = em.problems.flat{d = 3}}\n",
  panel = panel,
})
