echo "{\"queues\": \"$(cd queues && echo *)\"}"
