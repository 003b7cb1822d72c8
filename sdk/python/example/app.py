"""Asks the agent for a refund, prints the page on which to decide it, and exits."""

import asyncio

from support import agent, kessai


async def main() -> None:
    request = "Order A-1042 arrived damaged. Please refund the 120 that I paid."
    result, parked = await kessai.run(agent, request, metadata={"ticket": "T-7"})
    if parked is None:
        print(result.final_output)
        return
    for review in parked.reviews:
        print(kessai.review_url(review))


asyncio.run(main())
