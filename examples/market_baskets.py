"""From invoice lines to rules and tiles: which products sell together?

python examples/market_baskets.py
python examples/market_baskets.py lines.csv --invoice InvoiceNo --product StockCode \\
    --name Description --where 'Quantity > 0'
"""

import argparse
import math
import random

import tilework as tw

BUNDLES = [
    ["basil", "parmesan", "pasta", "tomatoes"],
    ["butter", "eggs", "flour", "sugar"],
    ["avocados", "beans", "limes", "tortillas"],
    ["buns", "burgers", "charcoal", "ketchup"],
    ["jam", "milk", "scones", "tea"],
]


def generate_baskets():
    """1,000 baskets of unrelated products. Each bundle is in about a tenth of them."""
    rng = random.Random(0)
    others = [f"product {number}" for number in range(200)]
    records = []
    for invoice in range(1000):
        bundled = [product for bundle in BUNDLES if rng.random() < 0.1 for product in bundle]
        products = [product for product in bundled if rng.random() < 0.9] + rng.sample(others, 3)
        records += [{"invoice": invoice, "product": product} for product in products]
    return tw.as_transactions(records, row="invoice", item="product")


def analyze_baskets(baskets, min_support, min_confidence, n_bundles):
    # In a small file, a support alone would let in what two baskets share by chance.
    min_count = max(5, math.ceil(min_support * len(baskets)))
    sets = tw.mine(baskets, min_count=min_count, max_length=3)
    rules = tw.rules(
        sets, min_confidence=min_confidence, max_consequent_length=1, drop_redundant=True
    )
    bundles = tw.summarize(baskets, max_tiles=n_bundles, min_rows=min_count)
    return rules.sort("surprise"), bundles


def main(arguments=None):
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("file", nargs="?", help="a record for each invoice and product")
    parser.add_argument("--invoice", nargs="+", default="invoice", help="its column, or several")
    parser.add_argument("--product", default="product", help="its column")
    parser.add_argument("--name", help="the column of names, if the products are codes")
    parser.add_argument("--where", help="which records to keep, such as 'Quantity > 0'")
    parser.add_argument("--min-support", type=float, default=0.001)
    parser.add_argument("--min-confidence", type=float, default=0.2)
    parser.add_argument("--bundles", type=int, default=5, help="the most to find")
    options = parser.parse_args(arguments)
    try:
        if options.file:
            columns = {"row": options.invoice, "item": options.product, "item_name": options.name}
            baskets = tw.read(options.file, **columns, where=options.where)
        else:
            baskets = generate_baskets()
        rules, bundles = analyze_baskets(
            baskets, options.min_support, options.min_confidence, options.bundles
        )
    except tw.InputError as error:
        parser.error(str(error))

    print(f"Rules, the furthest above chance first\n\n{rules}\n")
    print(f"Bundles: a row is an invoice, and an item a product\n\n{bundles}")
    return rules, bundles


if __name__ == "__main__":
    main()
