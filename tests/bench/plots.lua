-- Figures of n points, written to a file. Our time includes gnuplot's; the peer's leaves out its imports.
local em = require "ermine"

return require "bench.lib.side_by_side" {
  {
    sizes = { 53, 5003, 50021 },
    data = function(rng, n)
      local side = math.floor(math.sqrt(n))
      return { x = em.linspace(0, 1, n), y = rng:normal(n):cumsum(), Z = rng:normal(side, side) }
    end,
    lua = [[
      function draw(series, format)
        return em.plot { series, file = folder .. "/figure." .. format, size = { 900, 600 } }
      end]],
    python = [[
def draw(add, format):
    figure = Figure((6.25, 4.17), 144)
    add(figure.subplots())
    figure.savefig(f"{folder}/figure.{format}")]],
    {
      "line_png",
      "draw({ x = x, y = y, label = 'walk' }, 'png')",
      "matplotlib: draw(lambda a: (a.plot(x, y, label='walk'), a.legend()), 'png')",
      unlike = true,
    },
    {
      "band_pdf",
      "draw({ x = x, y = y, low = y - 1, high = y + 1 }, 'pdf')",
      "matplotlib: draw(lambda a: (a.plot(x, y), a.fill_between(x, y - 1, y + 1, alpha=0.2)), 'pdf')",
      unlike = true,
    },
    {
      "points_svg",
      "draw({ x = x, y = y, style = 'points' }, 'svg')",
      "matplotlib: draw(lambda a: a.plot(x, y, 'o'), 'svg')",
      unlike = true,
    },
    {
      "heatmap_png",
      "draw({ z = Z }, 'png')",
      "matplotlib: draw(lambda a: a.figure.colorbar(a.imshow(Z)), 'png')",
      unlike = true,
    },
  },
}
